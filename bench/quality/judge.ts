import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { type Models, missingModel } from '../../evaluator/judge/lending.ts';
import { createModels } from '../../evaluator/judge/models.ts';
import { JUDGED_METRICS } from '../../evaluator/metrics/judged/built-in.ts';
import { metricRegistry } from '../../evaluator/metrics/registry.ts';
import { scoreCase } from '../../evaluator/metrics/score-case.ts';
import { contentOf } from '../../model/content.ts';
import { emptyCase } from '../../model/eval-case.ts';
import type { Metric } from '../../model/metric.ts';
import type { Score } from '../../model/score.ts';
import { PLANTED } from './judge-planted.ts';
import { type Agreement, agreementOf, readLabelled } from './labels.ts';

type PlantedResult = {
  metric: string;
  good: number | string;
  bad: number | string;
  ordered: boolean;
  passMarks: boolean | null;
};
type LabelledResult = Agreement & { file: string; metric: string };

const OPTIONS = {
  metrics: { type: 'string' },
  rows: { type: 'string', default: 'Infinity' },
} as const;

// The labels say whether a summary is true to its article, so they can measure no other metric.
const LABELLED_METRICS = ['faithfulness', 'hallucination'];

/**
 * `[FILE...] [--metrics a,b] [--rows N]`: measures the configured judge on planted answers and on the first N rows of
 * each labelled file, and prints the results.
 */
export async function benchJudge(
  args: string[],
  models: Models = createModels(),
): Promise<{ planted: PlantedResult[]; labelled: LabelledResult[] }> {
  const { values, positionals: files } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const rows = Number(values.rows);
  if (!(rows >= 1)) throw new Error(`--rows takes a number above 0, not "${values.rows}".`);
  const chosen = values.metrics?.split(',').map(metricRegistry().resolve) ?? JUDGED_METRICS;
  const metrics = chosen.filter((metric) => !missingModel(metric, models));
  if (metrics.length === 0) throw new Error(missingModel(chosen[0] as Metric, models));
  const sets = files.map((path) => ({ file: basename(path), cases: readLabelled(path).slice(0, rows) }));

  const scores: Score[] = [];
  const score: typeof scoreCase = async (metric, evalCase) => {
    const result = await scoreCase(metric, evalCase, { models });
    if (result.status === 'failed') console.error(`${metric.name}: ${result.reason}`);
    scores.push(result);
    return result;
  };

  const planted = await Promise.all(metrics.flatMap((metric) => tryPlanted(metric, score)));
  console.table(planted);
  console.log(
    `The good answer scored better in ${planted.filter(({ ordered }) => ordered).length} of ${planted.length} pairs.`,
  );

  const labelled: LabelledResult[] = [];
  for (const metric of metrics.filter(({ name }) => LABELLED_METRICS.includes(name))) {
    for (const { file, cases } of sets) {
      labelled.push({
        file,
        metric: metric.name,
        ...(await agreementOf(cases, (evalCase) => score(metric, evalCase))),
      });
    }
  }
  if (labelled.length > 0) console.table(labelled);
  console.log(describeUsage(scores));
  return { planted, labelled };
}

function tryPlanted(metric: Metric, score: typeof scoreCase): Promise<PlantedResult>[] {
  const merit = (value: number): number =>
    metric.better === 'zero' ? -Math.abs(value) : metric.better === 'lower' ? -value : value;
  const shown = (result: Score): number | string =>
    result.status === 'scored' ? Number(result.value.toFixed(2)) : result.status;
  return PLANTED.filter(({ metrics }) => metrics.includes(metric.name)).map(async (pair) => {
    const [good, bad] = (await Promise.all(
      [pair.good, pair.bad].map((own) =>
        score(metric, {
          ...emptyCase(),
          ...pair.shared,
          ...(typeof own === 'string' ? { response: contentOf('model', own) } : own),
        }),
      ),
    )) as [Score, Score];
    const scored = good.status === 'scored' && bad.status === 'scored';
    return {
      metric: metric.name,
      good: shown(good),
      bad: shown(bad),
      ordered: scored && merit(good.value) > merit(bad.value),
      passMarks: metric.passMark === undefined ? null : scored && good.passed === true && bad.passed === false,
    };
  });
}

function describeUsage(scores: Score[]): string {
  const total = (key: 'calls' | 'input' | 'output' | 'costUsd'): number =>
    scores.reduce((sum, { usage }) => sum + (usage?.[key] ?? 0), 0);
  const cost = scores.some(({ usage }) => usage?.costUsd === null)
    ? 'price unknown'
    : `$${total('costUsd').toFixed(4)}`;
  return `${total('calls')} calls, ${total('input')} tokens in, ${total('output')} out, ${cost}.`;
}
