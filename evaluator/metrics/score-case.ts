import { inspect } from 'node:util';
import type { CaseField, EvalCase } from '../../model/eval-case.ts';
import { isObject, parseJson } from '../../model/json.ts';
import { declaredFields, type Metric, type MetricContext } from '../../model/metric.ts';
import type { Outcome, Score, ScoreUsage } from '../../model/score.ts';
import { cleanText, cutText, messageOf } from '../../model/text.ts';
import { type LendingOptions, type Models, modelsUsedBy, NOT_LENT, withModels } from '../judge/lending.ts';
import { hashJson } from './canonical-json.ts';
import { isMissing, skipIfUnknown, unlessUnknown } from './unrecorded.ts';

const MAX_EXPLANATION = 10_000;
const NEVER_ABORTED = new AbortController().signal;

/** `models` and the hooks around each call to one matter only to metrics that have `needs`. */
export type ScoreOptions = Partial<LendingOptions>;

/**
 * Runs one metric on one case, online and offline alike. It never throws or rejects: whatever goes wrong is a `failed`
 * score. The result is a promise only if the metric's is.
 */
export function scoreCase(metric: Metric, evalCase: EvalCase, options: ScoreOptions = {}): Score | Promise<Score> {
  const { signal = NEVER_ABORTED, models } = options;
  if (!metric.needs) return run(metric, evalCase, { signal, judge: NOT_LENT, embedder: NOT_LENT });
  const scoring = withModels(metric, { ...options, signal }, (context) => run(metric, evalCase, context));
  return scoring.then((score) => ({ ...score, version: versionOf(metric, models) }));
}

function run(metric: Metric, evalCase: EvalCase, context: MetricContext): Score | Promise<Score> {
  const missing = metric.requires?.find((field) => isMissing(evalCase[field]));
  if (missing) {
    const reason = `The case has no ${missing}.`;
    return labelled(metric, skipIfUnknown(evalCase, [missing]) ?? { status: 'skipped', reason });
  }
  try {
    const verdict = unlessUnknown(evalCase, (known) => metric.score(known, context));
    if (!isThenable(verdict)) return toScore(metric, verdict);
    return Promise.resolve(verdict)
      .then((settled) => toScore(metric, settled))
      .catch((error) => failure(metric, error));
  } catch (error) {
    return failure(metric, error);
  }
}

/** The version that a metric's scores carry. It names the models used, as in `1+openai/gpt-4o`. */
export function versionOf(metric: Metric, models?: Models): string {
  const own = String(metric.version ?? 1);
  return models ? [own, ...modelsUsedBy(metric, models)].join('+') : own;
}

/** The most calls to models that a metric makes for one case. */
export function modelCallsOf({ needs }: Metric): number {
  return (needs?.judge ?? 0) + (needs?.embedder ?? 0);
}

/** Changes when the metric, its version or a field that it reads does. Ids and times of events do not count. */
export function inputHash(metric: Metric, evalCase: EvalCase, models?: Models): string {
  const { id: _id, traceIds: _traceIds, ...fields } = evalCase;
  const read = declaredFields(metric) ?? (Object.keys(fields) as CaseField[]);
  const inputs: Record<string, unknown> = Object.fromEntries(read.map((field) => [field, fields[field]]));
  if (inputs.intermediate_events) {
    inputs.intermediate_events = fields.intermediate_events.map(({ author, content }) => ({ author, content }));
  }
  return hashJson([
    metric.name,
    versionOf(metric, models),
    inputs,
    fields.unrecorded?.filter((f) => read.includes(f)) ?? [],
  ]);
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return isObject(value) && typeof value.then === 'function';
}

function labelled(metric: Metric, outcome: Outcome): Score {
  return { metric: metric.name, version: versionOf(metric), ...outcome };
}

function failure(metric: Metric, error: unknown): Score {
  const message = isObject(error) && !(error instanceof Error) ? inspect(error) : messageOf(error);
  return labelled(metric, { status: 'failed', reason: storable(message || 'The metric threw an error.') });
}

function storable(text: unknown): string {
  return cleanText(cutText(String(text), MAX_EXPLANATION));
}

// Users' metrics may be plain JavaScript, so nothing about the verdict is taken on trust.
function toScore(metric: Metric, verdict: unknown): Score {
  if (!isObject(verdict)) return labelled(metric, scored(metric, verdict));
  const { status, reason, value, passed, explanation, details, usage } = verdict;
  const score = labelled(
    metric,
    status === 'skipped' || status === 'failed'
      ? { status, reason: storable(reason ?? 'The metric gave no reason.') }
      : scored(metric, value ?? verdict, passed, explanation),
  );
  if (details !== undefined) score.details = parseJson(JSON.stringify(details)) ?? null;
  if (usage) score.usage = parseJson(JSON.stringify(usage)) as ScoreUsage | undefined;
  return score;
}

function scored(metric: Metric, result: unknown, passed?: unknown, explanation?: unknown): Outcome {
  const value = typeof result === 'boolean' ? Number(result) : result;
  if (typeof value !== 'number' || !Number.isFinite(value)) {
    throw new Error(`The metric returned ${describe(value)}, not a finite number, a boolean or { value }.`);
  }
  if (metric.range && (value < metric.range[0] || value > metric.range[1])) {
    throw new Error(`The metric returned ${value}, outside its range of ${metric.range.join(' to ')}.`);
  }
  const outcome: Outcome = { status: 'scored', value };
  if (typeof passed === 'boolean') outcome.passed = passed;
  else if (metric.passMark !== undefined) outcome.passed = meets(value, metric.passMark, metric.better);
  else if (typeof result === 'boolean') outcome.passed = result === ((metric.better ?? 'higher') === 'higher');
  if (explanation) outcome.explanation = storable(explanation);
  return outcome;
}

function meets(value: number, passMark: number, better: Metric['better']): boolean {
  if (better === 'zero') return Math.abs(value) <= Math.abs(passMark);
  return better === 'lower' ? value <= passMark : value >= passMark;
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return `{ ${cutText(Object.keys(value).join(', '), 60)} }`;
  return cutText(typeof value === 'string' ? JSON.stringify(value) : String(value), 60);
}
