import { z } from 'zod';
import { memoryCache } from '../evaluator/judge/cache.ts';
import type { Models } from '../evaluator/judge/lending.ts';
import { createModels } from '../evaluator/judge/models.ts';
import { DEFAULT_METRICS } from '../evaluator/metrics/defaults.ts';
import { customMetricsSchema, metricRegistry } from '../evaluator/metrics/registry.ts';
import { chooseMetrics } from '../evaluator/runs/choose-metrics.ts';
import type { InferenceOptions } from '../evaluator/runs/infer.ts';
import type { Candidate } from '../evaluator/runs/report.ts';
import { runRows } from '../evaluator/runs/run-rows.ts';
import { runningSummary } from '../evaluator/runs/summary.ts';
import { compareRuns } from '../evaluator/stats/compare.ts';
import { parseOrThrow, UserError } from '../model/errors.ts';
import type { EvalCase } from '../model/eval-case.ts';
import type { Metric } from '../model/metric.ts';
import type { RowResult } from '../model/run.ts';
import { allOf, type Cases, casesIn } from './cases.ts';
import type {
  Dataset,
  EvaluateMany,
  EvaluateOne,
  EvaluateOptions,
  InferMany,
  InferOne,
  MetricChoice,
  TargetChoice,
} from './options.ts';
import { type ComparisonResult, type EvaluationResult, reportOf } from './result.ts';

type Entrant = { name: string; cases: Cases; target?: TargetChoice };

const given = z.unknown().optional();

/** An unknown key is refused, since a misspelt `metrics` or `target` would give figures that look right. */
const optionsSchema = z.strictObject({
  ...{ dataset: given, target: given, context: given, extractors: given, judge: given, embedder: given, prices: given },
  candidates: z.record(z.string(), z.unknown()).optional(),
  metrics: z.array(z.unknown()).optional(),
  concurrency: z.int().min(1).optional(),
  timeoutMs: z.int().min(1).max(86_400_000).optional(),
  label: z.string().optional(),
  server: z.strictObject({ url: z.url(), key: z.string().optional() }).optional(),
  keepRows: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
  onRow: z.instanceof(Function).optional(),
});

export async function evaluateOne(options: EvaluateOne): Promise<EvaluationResult> {
  parseOrThrow(optionsSchema, options, 'options');
  const { dataset, target, signal, keepRows } = options;
  const entrant = { name: 'default', cases: casesIn(dataset, signal), target };
  const { summary, rows } = await runEntrant(entrant, options, modelsOf(options), keepRows);
  return { summary, rows, ...reportOf({ candidates: [{ name: '', summary, rows }] }) };
}

export async function evaluateMany(options: EvaluateMany<string>): Promise<ComparisonResult<string>> {
  const entrants = await entrantsOf(options);
  // Candidates that cannot be compared are refused before anything is paid for.
  const unscored = entrants.map(({ name, cases }) => ({
    name,
    metrics: [],
    rows: cases.map((evalCase) => ({ evalCase, scores: [] })),
  }));
  await compareRuns(unscored);
  // They share rubrics through the cache, so it must forget nothing.
  const models = modelsOf(options, Number.POSITIVE_INFINITY);
  const candidates: Candidate[] = [];
  for (const entrant of entrants) candidates.push(await runEntrant(entrant, options, models));
  const comparison = await compareRuns(
    candidates.map(({ name, rows, summary }) => ({ name, rows, metrics: summary.metrics })),
  );
  const byName = Object.fromEntries(candidates.map(({ name, ...result }) => [name, result]));
  return { candidates: byName, comparison, ...reportOf({ candidates, comparison }) };
}

export async function inferOne(options: InferOne): Promise<EvalCase[]> {
  if (options.target === undefined) throw new UserError('runInference needs a target or candidates.');
  const { rows } = await evaluateOne({ ...options, metrics: [] });
  return rows.map(({ evalCase }) => evalCase);
}

export async function inferMany(options: InferMany<string>): Promise<Record<string, EvalCase[]>> {
  if (options.dataset === undefined) throw new UserError('runInference needs a dataset.');
  const answers: [string, EvalCase[]][] = [];
  for (const entrant of await entrantsOf(options)) {
    const { rows } = await runEntrant(entrant, { ...options, metrics: [] }, undefined);
    answers.push([entrant.name, rows.map(({ evalCase }) => evalCase)]);
  }
  return Object.fromEntries(answers);
}

async function entrantsOf(options: EvaluateMany<string>): Promise<(Entrant & { cases: EvalCase[] })[]> {
  parseOrThrow(optionsSchema.omit({ target: true, keepRows: true }), options, 'options');
  const { dataset, candidates, signal } = options;
  const shared = dataset === undefined ? undefined : await allOf(casesIn(dataset, signal));
  const entrants = Object.entries(candidates).map(async ([name, choice]) =>
    shared
      ? { name, cases: shared, target: choice as TargetChoice }
      : { name, cases: await allOf(casesIn(choice as Dataset, signal)) },
  );
  return Promise.all(entrants);
}

async function runEntrant(
  entrant: Entrant,
  options: EvaluateOptions,
  models: Models | undefined,
  keepRows = true,
): Promise<Candidate> {
  const { name, cases, target } = entrant;
  const { signal, onRow } = options;
  async function run(inference?: InferenceOptions): Promise<Candidate> {
    const metrics = metricsOf(options.metrics, inference?.target.metrics);
    const summary = runningSummary(metrics);
    const rows: RowResult[] = [];
    const told = onRow && ((row: RowResult) => onRow(row, name));
    for await (const row of runRows(cases, { metrics, models, inference, signal, onRow: told })) {
      summary.add(row);
      if (keepRows) rows.push(row);
    }
    if (summary.result().rows === 0) throw new UserError('The dataset has no rows.');
    return { name, summary: summary.result(), rows };
  }
  return target === undefined ? run() : (await import('./with-target.ts')).withTarget(target, options, run);
}

function modelsOf({ judge, embedder, prices }: EvaluateOptions, cacheSize?: number): Models {
  // An argument is more particular than a variable.
  const env = { ...process.env, ...(judge && { TRACEGRADE_JUDGE: '' }), ...(embedder && { TRACEGRADE_EMBEDDER: '' }) };
  return createModels({ judge, embedder, prices }, { env, cache: memoryCache(cacheSize) });
}

function metricsOf(choices: MetricChoice[] | undefined, plugins: Metric[] | undefined): Metric[] {
  if (!choices) return DEFAULT_METRICS;
  const entries = choices.map((choice) =>
    typeof choice === 'function' ? { name: choice.name, score: choice } : choice,
  );
  const own = parseOrThrow(
    customMetricsSchema,
    entries.filter((entry) => typeof entry !== 'string'),
    'metrics',
  );
  const ownNames = own.map(({ name }) => name);
  const names = entries.map((entry) => (typeof entry === 'string' ? entry : (ownNames.shift() ?? '')));
  return chooseMetrics(names, metricRegistry(own), plugins);
}
