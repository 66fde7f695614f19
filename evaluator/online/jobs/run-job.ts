import type { EvalCase } from '../../../model/eval-case.ts';
import type { Metric } from '../../../model/metric.ts';
import type { Budget } from '../../../model/rule.ts';
import type { Score } from '../../../model/score.ts';
import type { JobRow } from '../../../store/online/jobs.ts';
import type { KnownScore } from '../../../store/online/scores.ts';
import { refundCall, reserveCall } from '../../../store/online/spending.ts';
import type { Sql } from '../../../store/schema.ts';
import type { CallBound, CallHooks } from '../../judge/caller.ts';
import { inputHash, scoreCase, versionOf } from '../../metrics/score-case.ts';
import type { ActiveRule, RuleContext } from '../rules/active-rules.ts';

/** What a job scores. `traceId` is the trace that the score is kept with, and `spanId` the span that it is about. */
export type JobTarget = { traceId: string; spanId?: string; evalCase: EvalCase };

/** `known` is the current score that the result replaces or confirms. */
export type JobResult = { job: JobRow; known: KnownScore | undefined } & (
  | { kind: 'scored'; traceId: string; spanId?: string; score: Score; hash: string }
  | { kind: 'unchanged' }
  | { kind: 'dropped' }
  | { kind: 'over-budget' }
  | { kind: 'rule-broken'; reason: string }
  | { kind: 'interrupted' }
);

export type JobSetting = {
  db: Sql;
  context: RuleContext;
  rule: ActiveRule | undefined;
  budget: Budget;
  signal: AbortSignal;
};

const MAX_ATTEMPTS = 10;

/** A job that has been claimed this often cannot be loaded, or has been killing its workers. */
export function isGivenUp({ attempts }: JobRow): boolean {
  return attempts > MAX_ATTEMPTS;
}

export async function runJob(
  job: JobRow,
  target: JobTarget | undefined,
  known: KnownScore | undefined,
  { db, context, rule, budget, signal }: JobSetting,
): Promise<JobResult> {
  const { metrics, models } = context;
  const metric: Metric | undefined = metrics.list().find(({ name }) => name === job.metric);
  const chosen = job.probability > 0;
  if (isGivenUp(job) && metric && chosen && !job.session) {
    const reason = `Given up: it was started ${MAX_ATTEMPTS} times and never ended.`;
    const score: Score = { metric: metric.name, version: versionOf(metric, models), status: 'failed', reason };
    return { job, known, kind: 'scored', traceId: job.trace_id, score, hash: '' };
  }
  if (!target || !(known || chosen)) return { job, known, kind: 'dropped' };
  const hash = metric && inputHash(metric, target.evalCase);
  // Unless a rule has chosen it anew and pays, the old score stays for as long as it is true of what it judged.
  const payable = metric && rule?.metrics.includes(metric.name);
  const current = known?.version === (metric && versionOf(metric, models)) && known?.status !== 'failed';
  if (known && (hash ?? known.input_hash) === known.input_hash && (current || !payable || !chosen))
    return { job, known, kind: 'unchanged' };
  if (!metric || !hash || !payable) return { job, known, kind: 'dropped' };

  const { hooks, wasRefused } = budgetHooks(db, job.rule, budget);
  const score = await scoreCase(metric, target.evalCase, { models, signal, ...hooks });
  const scored: JobResult = { job, known, kind: 'scored', traceId: target.traceId, spanId: target.spanId, score, hash };
  if (score.status !== 'failed') return scored;
  if (wasRefused()) return { job, known, kind: 'over-budget' };
  if (signal.aborted || score.failure === 'stopped') return { job, known, kind: 'interrupted' };
  if (score.failure === 'auth' || score.failure === 'unconfigured')
    return { job, known, kind: 'rule-broken', reason: score.reason };
  return scored;
}

/** Hooks that reserve each call in a rule's budget before it is made. */
export function budgetHooks(db: Sql, rule: string, budget: Budget): { hooks: CallHooks; wasRefused(): boolean } {
  const days = new Map<CallBound, string>();
  let refused = false;
  const hooks: CallHooks = {
    async beforeCall(bound) {
      const unpriced = bound.maxCostUsd === null && budget.usdPerDay !== undefined;
      const day = unpriced ? undefined : await reserveCall(db, rule, bound.maxCostUsd ?? 0, budget);
      refused ||= day === undefined;
      if (day === undefined) throw new Error(`The budget of the rule ${rule} is spent for today.`);
      days.set(bound, day);
    },
    async afterCall({ costUsd }, bound) {
      const unused = (bound.maxCostUsd ?? 0) - (costUsd ?? 0);
      // A refund that is lost only leaves the budget a little tighter, which is no reason to lose a paid answer.
      if (unused !== 0) await refundCall(db, rule, days.get(bound) ?? '', unused).catch(() => {});
    },
  };
  return { hooks, wasRefused: () => refused };
}
