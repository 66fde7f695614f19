import type { Metric } from '../../model/metric.ts';
import type { MetricSummary, RowResult, RunSummary } from '../../model/run.ts';
import type { Score } from '../../model/score.ts';
import { addValue, emptySums, estimateMean, type Sums, varianceOfMean } from '../stats/interval.ts';

export type RunningSummary = { add(row: Pick<RowResult, 'evalCase' | 'scores'>): void; result(): RunSummary };

type Tally = {
  values: Sums;
  passes: Sums;
  /** A metric of passes or shares seldom states its range, and five passes would then seem to leave no doubt. */
  inUnitRange: boolean;
  skipped: number;
  failed: number;
  reasons: { skipped?: string; failed?: string };
};

/** Sums up rows as they come, in constant memory. `metrics` gives the order, the ranges and the directions. */
export function runningSummary(metrics: Pick<Metric, 'name' | 'range' | 'better'>[]): RunningSummary {
  const described = new Map(metrics.map((metric) => [metric.name, metric]));
  const tallies = new Map(metrics.map(({ name }) => [name, new Map<string, Tally>()]));
  const totals: Omit<RunSummary, 'metrics' | 'judging'> = { rows: 0, errors: 0, firstError: null };
  const judging: RunSummary['judging'] = { calls: 0, costUsd: 0 };

  function tallyOf({ metric, version }: Score): Tally {
    let versions = tallies.get(metric);
    if (!versions) {
      versions = new Map();
      tallies.set(metric, versions);
    }
    let tally = versions.get(version);
    if (!tally) {
      tally = { values: emptySums(), passes: emptySums(), inUnitRange: true, skipped: 0, failed: 0, reasons: {} };
      versions.set(version, tally);
    }
    return tally;
  }

  function addScore(score: Score): void {
    const tally = tallyOf(score);
    if (score.status === 'scored') {
      addValue(tally.values, score.value);
      tally.inUnitRange &&= score.value >= 0 && score.value <= 1;
      if (score.passed !== undefined) addValue(tally.passes, Number(score.passed));
    } else {
      tally[score.status]++;
      tally.reasons[score.status] ??= score.reason;
    }
    if (!score.usage) return;
    const { calls, costUsd } = score.usage;
    judging.calls += calls;
    judging.costUsd = judging.costUsd === null || costUsd === null ? null : judging.costUsd + costUsd;
  }

  function summaryOf(metric: string, version: string, tally: Tally): MetricSummary {
    const { values, passes, skipped, failed, reasons } = tally;
    const { range, better = 'higher' } = described.get(metric) ?? {};
    const { n } = values;
    return {
      metric,
      version,
      better,
      range: range ?? null,
      count: n,
      skipped,
      failed,
      ...estimateMean(values, range ?? (tally.inUnitRange ? [0, 1] : undefined)),
      stdev: n > 1 ? Math.sqrt((varianceOfMean(values) * n * n) / (n - 1)) : null,
      passRate: passes.n > 0 ? estimateMean(passes, [0, 1]) : null,
      reason: reasons.failed ?? reasons.skipped ?? null,
    };
  }

  return {
    add({ evalCase: { error }, scores }) {
      totals.rows++;
      if (error !== undefined) {
        totals.errors++;
        totals.firstError ??= error;
      }
      for (const score of scores) addScore(score);
    },
    result: () => ({
      ...totals,
      metrics: [...tallies].flatMap(([metric, versions]) =>
        [...versions].map(([version, tally]) => summaryOf(metric, version, tally)),
      ),
      judging: { ...judging },
    }),
  };
}
