import type { Embedder, Judge, JudgeRequest, ModelNeeds } from '../../model/judge.ts';
import type { Metric, MetricContext } from '../../model/metric.ts';
import type { Score, ScoreUsage } from '../../model/score.ts';
import type { Remember } from './cache.ts';
import type { CallHooks, CallUsage } from './caller.ts';
import type { Loan } from './loan.ts';
import { ModelError } from './model-error.ts';
import type { ModelSettings } from './settings.ts';

/** The configured models, from `createModels`. Make one for a process, since it holds the limits and the cache. */
export type Models = {
  judge?: { settings: ModelSettings; ask<Answer>(request: JudgeRequest<Answer>, loan: Loan): Promise<Answer> };
  embedder?: { settings: ModelSettings; embed(text: string, loan: Loan): Promise<number[]> };
  remember: Remember;
};

export type LendingOptions = CallHooks & { signal: AbortSignal; models?: Models };

export const ROLES = ['judge', 'embedder'] as const;

const EXAMPLES = { judge: 'openai/gpt-4o-mini', embedder: 'openai/text-embedding-3-small' };

/** What a metric without `needs` gets. */
export const NOT_LENT: Judge & Embedder = {
  ask: () => Promise.reject(undeclared('judge', 1)),
  embed: () => Promise.reject(undeclared('embedder', 1)),
};

/** The names of the configured models that a metric calls. */
export function modelsUsedBy({ needs }: Metric, models: Models): string[] {
  return ROLES.flatMap((role) => (needs?.[role] && models[role]?.settings.name) || []);
}

export function noUsage(metric: Metric, models: Models): ScoreUsage {
  return { model: modelsUsedBy(metric, models).join('+'), calls: 0, input: 0, output: 0, costUsd: 0 };
}

export function addCall(usage: ScoreUsage, { input, output, costUsd }: CallUsage): void {
  usage.calls++;
  usage.input += input;
  usage.output += output;
  usage.costUsd = usage.costUsd === null || costUsd === null ? null : usage.costUsd + costUsd;
}

/** How to configure a model that the metric needs and lacks. Undefined if it can run. */
export function missingModel({ name, needs }: Metric, models: Models | undefined): string | undefined {
  const role = ROLES.find((role) => needs?.[role] && !models?.[role]);
  if (!role) return undefined;
  const variable = `TRACEGRADE_${role.toUpperCase()}=${EXAMPLES[role]}`;
  return `No ${role} is configured, and ${name} needs one. Set ${variable} (or another model), or \`${role}\` in the config.`;
}

/** Lends the models to one run of a metric, and adds to its score what they used, saw and cut, and how they failed. */
export async function withModels(
  metric: Metric,
  { models, signal, beforeCall, afterCall }: LendingOptions,
  run: (context: MetricContext) => Score | Promise<Score>,
): Promise<Score> {
  const label = { metric: metric.name, version: String(metric.version ?? 1) };
  const reason = missingModel(metric, models);
  if (reason) return { ...label, status: 'failed', reason, failure: 'unconfigured' };
  if (!models) return run({ signal, judge: NOT_LENT, embedder: NOT_LENT });

  const usage = noUsage(metric, models);
  const count: CallHooks['afterCall'] = (actual, bound) => {
    addCall(usage, actual);
    return afterCall?.(actual, bound);
  };
  const options = { signal, beforeCall, afterCall: count };
  const loan: Loan = { borrower: label, remember: models.remember, options, exchanges: [], cuts: [] };
  const calls: Record<keyof ModelNeeds, Promise<unknown>[]> = { judge: [], embedder: [] };
  let error: ModelError | undefined;

  function lend<Result>(role: keyof ModelNeeds, call: () => Promise<Result> | undefined): Promise<Result> {
    if (error?.failure === 'stopped') return Promise.reject(error);
    const result = calls[role].length < (metric.needs?.[role] ?? 0) ? call() : undefined;
    if (!result) return Promise.reject(undeclared(role, calls[role].length + 1));
    calls[role].push(
      result.catch((thrown) => {
        if (thrown instanceof ModelError && error?.failure !== 'stopped') error = thrown;
      }),
    );
    return result;
  }

  let score = await run({
    signal,
    judge: { ask: (request) => lend('judge', () => models.judge?.ask(request, loan)) },
    embedder: { embed: (text) => lend('embedder', () => models.embedder?.embed(text, loan)) },
  });
  // A call that the metric stopped waiting for still costs money.
  await Promise.all([...calls.judge, ...calls.embedder]);
  // A metric may work around a model's failure, but not around a spent budget.
  if (error && (score.status === 'failed' || error.failure === 'stopped')) {
    score = { ...label, status: 'failed', reason: error.message, failure: error.failure };
  }
  if (calls.judge.length + calls.embedder.length > 0) score.usage = usage;
  if (loan.exchanges.length > 0) score.exchanges = loan.exchanges;
  return loan.cuts.length > 0 ? noteCuts(score, loan) : score;
}

function noteCuts(score: Score, { cuts }: Loan): Score {
  if (score.status !== 'scored') return { ...score, cuts };
  const fields = [...new Set(cuts.map(({ field }) => field))].join(', ');
  const note = `The input was too long, so the middle was cut from: ${fields}.`;
  return { ...score, cuts, explanation: score.explanation ? `${score.explanation} ${note}` : note };
}

function undeclared(role: keyof ModelNeeds, calls: number): Error {
  return new Error(`To make this call, the metric must declare it: needs: { ${role}: ${calls} }.`);
}
