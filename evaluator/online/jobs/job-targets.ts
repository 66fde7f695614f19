import type { EvalCase } from '../../../model/eval-case.ts';
import { groupBy } from '../../../model/group-by.ts';
import { declaredFields, type Metric } from '../../../model/metric.ts';
import { topSpanOf } from '../../../model/span.ts';
import type { JobRow } from '../../../store/online/jobs.ts';
import type { Sql } from '../../../store/schema.ts';
import { findTurns } from '../../../store/traces/conversations.ts';
import { getTraces } from '../../../store/traces/trace-reads.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import { reconstruct } from '../../reconstruct/reconstruct.ts';
import { stepsOf, subtrace } from '../../reconstruct/steps.ts';
import { loadTurns, loadWithHistory, saidIn, type TraceWithHistory } from '../session-history.ts';
import { isGivenUp, type JobTarget } from './run-job.ts';

const MAX_SESSION_TRACES = 100;

/** Each job with what it scores, which is undefined if that is gone or the job is given up. */
export async function* loadTargets(
  db: Sql,
  jobs: JobRow[],
  registry: MetricRegistry,
): AsyncGenerator<[JobRow, JobTarget | undefined]> {
  // Jobs that have failed before are loaded one by one, so that one that cannot be loaded takes no other with it.
  const isDoubtful = ({ attempts }: JobRow): boolean => attempts > 2;
  for (const job of jobs.filter(isGivenUp)) yield [job, undefined];
  yield* loadTogether(
    db,
    jobs.filter((job) => !isDoubtful(job)),
    registry,
  );
  const errors: unknown[] = [];
  for (const job of jobs.filter((job) => isDoubtful(job) && !isGivenUp(job))) {
    try {
      yield* loadTogether(db, [job], registry);
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

async function* loadTogether(
  db: Sql,
  jobs: JobRow[],
  registry: MetricRegistry,
): AsyncGenerator<[JobRow, JobTarget | undefined]> {
  const metrics = new Map(registry.list().map((metric) => [metric.name, metric]));
  const remaining = groupBy(jobs, ({ trace_id }) => trace_id);
  const wantsHistory = (traceId: string): boolean =>
    (remaining.get(traceId) ?? []).some(({ span_id, metric }) => !span_id && readsHistory(metrics.get(metric)));
  for await (const loaded of loadWithHistory(db, await getTraces(db, [...remaining.keys()]), wantsHistory)) {
    const { traceId } = loaded.trace;
    for (const job of remaining.get(traceId) ?? []) {
      const evalCase = caseOf(loaded, job.span_id, metrics.get(job.metric));
      yield [job, evalCase && { traceId, spanId: job.span_id || topSpanOf(loaded.trace)?.spanId, evalCase }];
    }
    remaining.delete(traceId);
  }
  for (const group of remaining.values()) {
    const session = group[0]?.session;
    const target = session ? await loadSession(db, session) : undefined;
    for (const job of group) yield [job, target];
  }
}

/** The case of a trace, or with `spanId` of one of its steps, as a metric is given it. */
export function caseOf(
  { stored, trace, reconstruction, withHistory }: TraceWithHistory,
  spanId: string,
  metric: Metric | undefined,
): EvalCase | undefined {
  // A late span may have shown it to be a judge's own call.
  if (!stored.summary.llm) return undefined;
  if (spanId) {
    const step = stepsOf(trace).find(({ span }) => span.spanId === spanId);
    return step && reconstruct(subtrace(trace, step)).evalCase;
  }
  return readsHistory(metric) ? withHistory : reconstruction.evalCase;
}

/** A metric that does not say what it reads may read anything. */
export function readsHistory(metric: Metric | undefined): boolean {
  const fields = metric && declaredFields(metric);
  return fields?.includes('conversation_history') ?? true;
}

/** A session as one case: its last turn, with the earlier ones as history, and the documents and tool calls of all. */
export async function loadSession(db: Sql, session: NonNullable<JobRow['session']>): Promise<JobTarget | undefined> {
  const { sessionId, service, userId, production } = session;
  const [latest = []] = await findTurns(db, [{ sessionId, service, userId, production }], MAX_SESSION_TRACES);
  const turns = await loadTurns(db, await getTraces(db, latest));
  const [first, last] = [turns[0]?.evalCase, turns.at(-1)?.evalCase];
  if (!first || !last) return undefined;
  const cases = turns.map(({ evalCase }) => evalCase);
  const documents = new Map(
    cases.flatMap(({ context }) => context.map((document) => [document.text, document] as const)),
  );
  const evalCase: EvalCase = {
    ...last,
    conversation_history: [...first.conversation_history, ...cases.slice(0, -1).flatMap(saidIn)],
    context: [...documents.values()],
    intermediate_events: cases.flatMap(({ intermediate_events }) => intermediate_events),
    traceIds: cases.map(({ id }) => id),
  };
  return { traceId: last.id, evalCase };
}
