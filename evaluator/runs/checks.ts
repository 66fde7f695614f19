import { UserError } from '../../model/errors.ts';
import type { Comparison, MetricSummary, RunSummary } from '../../model/run.ts';
import { cutText } from '../../model/text.ts';
import { figure } from './summary-text.ts';

/** One thing that decides a command's exit code. */
export type Check = { name: string; passed: boolean; detail: string };

/** Without a metric, it is for every one on which higher is better. */
export type Threshold = { metric?: string; limit: number };

/** Reads `--fail-under`. `named` gives a metric's own name, which must be among `metrics`. */
export function parseThresholds(texts: string[] = [], named: (name: string) => string, metrics: string[]): Threshold[] {
  return texts.map((text) => {
    const [, name, limit] = /^(?:(.+)=)?\s*(-?(?:\d+(?:\.\d*)?|\.\d+))$/.exec(text) ?? [];
    if (!limit) throw new UserError(`--fail-under takes metric=number or a number, but got "${text}".`);
    const metric = name && (metrics.includes(name) ? name : named(name.trim()));
    if (!metric || metrics.includes(metric)) return { metric, limit: Number(limit) };
    throw new UserError(`--fail-under names ${metric}, which is not among the run's metrics: ${metrics.join(', ')}.`);
  });
}

/** A mean that is missing fails, so that a gate never passes for want of scores. */
export function thresholdChecks(thresholds: Threshold[], metrics: MetricSummary[]): Check[] {
  return thresholds.flatMap(({ metric, limit }) => {
    const gated = metrics.filter((row) => (metric ? row.metric === metric : row.better === 'higher'));
    if (gated.length === 0)
      return { name: `${metric ?? 'every metric'} at ${limit}`, passed: false, detail: 'no row has a score' };
    return gated.map(({ metric: name, mean, better, count }) => {
      const margin =
        better === 'higher'
          ? (mean ?? 0) - limit
          : better === 'lower'
            ? limit - (mean ?? 0)
            : Math.abs(limit) - Math.abs(mean ?? 0);
      return {
        name: `${name} ${{ higher: 'at least', lower: 'at most', zero: 'within' }[better]} ${limit}`,
        // A mean of exactly the limit can be a last digit short of it.
        passed: mean !== null && margin >= -1e-12,
        detail: mean === null ? 'no row has a score' : `the mean of ${count} is ${figure(mean)}`,
      };
    });
  });
}

/** That the target, if there was one, answered every row, and that no metric failed on any. */
export function failureChecks({ rows, errors, firstError, metrics }: RunSummary, target: string | undefined): Check[] {
  const check = (name: string, failures: number, reason: string | null): Check => ({
    name,
    passed: failures === 0,
    detail: `${failures} of ${rows} failed${failures > 0 ? `; the first: ${cutText(reason ?? '', 300)}` : ''}`,
  });
  return [
    ...(target === undefined ? [] : [check(`${target} answers`, errors, firstError)]),
    ...metrics.map(({ metric, failed, reason }) => check(`${metric} runs`, failed, reason)),
  ];
}

/** A regression is a mean that is worse beyond its 95% interval, a case that newly fails, or scores that went missing. */
export function regressionChecks({ pairings, metrics, notCompared }: Comparison): Check[] {
  const checks = [
    ...pairings.map(({ run, paired, newErrors: { count } }) => {
      return { name: `${run} has no new failures`, passed: count === 0, detail: `${count} of ${paired} newly failed` };
    }),
    ...metrics.flatMap(({ metric, differences }) =>
      differences.map(({ run, verdict, pairs, mean, low, high }) => ({
        name: `${metric} is no worse in ${run}`,
        passed: verdict !== 'worse' && pairs > 0,
        detail:
          pairs > 0
            ? `the difference is ${figure(mean)} (${figure(low)} to ${figure(high)}) over ${pairs}`
            : 'no case has both scores',
      })),
    ),
  ];
  if (metrics.length > 0) return checks;
  const detail = notCompared.map(({ metric, reason }) => `${metric}: ${reason}`).join('. ') || 'no row has a score';
  return [...checks, { name: 'the runs share a metric', passed: false, detail }];
}
