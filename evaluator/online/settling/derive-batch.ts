import { Output } from '../../../store/connection/copy-format.ts';
import { readFeedback } from '../../../store/online/feedback.ts';
import { bufferFor, readFragments } from '../../../store/queue/fragments.ts';
import type { Lease } from '../../../store/queue/lanes.ts';
import { readBackfillRules } from '../../../store/queue/tasks.ts';
import type { Evaluation } from '../evaluation.ts';
import { filtersOf, readActiveRules } from '../rules/active-rules.ts';
import { select } from '../rules/select.ts';
import { CHUNK_BYTES, chunkBySize, MAX_TRACE_BYTES, TRACE_TOO_LARGE } from '../trace-chunks.ts';
import { type Derivation, derive, unprocessable } from './derive.ts';
import { mapInTurn } from './in-turn.ts';
import type { BatchPlan, ReadyTrace } from './plan-batch.ts';
import { deriveSuspect, isSuspect } from './suspects.ts';

/** A new buffer for each batch would live long enough that only a full garbage collection could free it. */
const spareBuffers: Output[] = [];

/** Derives a batch's ready traces, reading their fragments a few megabytes at a time. */
export async function deriveBatch(evaluation: Evaluation, lease: Lease, plan: BatchPlan): Promise<Derivation[]> {
  if (plan.ready.length === 0) return [];
  const { db, context, pacer } = evaluation;
  const { lane } = lease;
  const idsOf = (traces: ReadyTrace[]): string[] => traces.map(({ traceId }) => traceId);
  const rules = await readActiveRules(db, context);
  const running = rules.filter(({ paused }) => !paused);
  const onFeedback = running.filter((rule) => filtersOf(rule).some(({ feedback }) => feedback));
  const backfills = await readBackfillRules(db, [...new Set(plan.ready.flatMap(({ tasks }) => tasks))]);
  const feedbackOf = await readFeedback(db, lane, idsOf(plan.ready));
  await pacer.refresh(rules);

  const deriveChunk = async (chunk: ReadyTrace[], into: Output): Promise<Derivation[]> => {
    const fragmentsOf = await readFragments(db, { traceIds: idsOf(chunk), since: plan.since }, into);
    const deriveOne = (ready: ReadyTrace): Promise<Derivation> => {
      const feedback = feedbackOf.get(ready.traceId) ?? [];
      // Reprocessing chooses nothing anew: only new spans, feedback and a backfill may start to spend money.
      const live = ready.changed ? running : feedback.length > 0 ? onFeedback : [];
      const backfilled = rules.filter(({ name }) => ready.tasks.some((task) => backfills.get(task) === name));
      const fragments = fragmentsOf.get(ready.traceId) ?? [];
      return derive(
        { ready, fragments, feedback, applyRules: (trace) => select(trace, { live, backfilled }, pacer) },
        evaluation,
      );
    };
    // Extractor functions may wait, so their traces are derived together. One at a time takes less memory.
    if (evaluation.extractors || chunk.length === 1) return Promise.all(chunk.map(deriveOne));
    return mapInTurn(chunk, deriveOne);
  };

  const derivations: Derivation[] = [];
  const ordinary: ReadyTrace[] = [];
  for (const ready of plan.ready) {
    if (ready.arrivals.bytes > MAX_TRACE_BYTES) derivations.push(unprocessable(ready, [], TRACE_TOO_LARGE));
    else if (!isSuspect(ready, lease)) ordinary.push(ready);
    else
      derivations.push(
        ...(await deriveSuspect(db, lease, ready, () => deriveChunk([ready], bufferFor([ready.arrivals])))),
      );
  }
  const buffer = spareBuffers.pop() ?? new Output(CHUNK_BYTES);
  for (const chunk of chunkBySize(ordinary, ({ arrivals }) => arrivals.bytes)) {
    derivations.push(...(await deriveChunk(chunk, buffer)));
  }
  if (buffer.buffer.length <= 2 * CHUNK_BYTES) spareBuffers.push(buffer);
  await evaluation.nameLimit.cut(derivations.map(({ trace }) => trace.facts));
  return derivations;
}
