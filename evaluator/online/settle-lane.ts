import { messageOf } from '../../model/text.ts';
import { isDataError } from '../../store/connect.ts';
import { runCopies } from '../../store/copy.ts';
import { readFragments } from '../../store/fragments.ts';
import { finishLease, LEASE_MS, type Lease, renewLease } from '../../store/lanes.ts';
import { deleteNotes } from '../../store/notes.ts';
import type { Sql } from '../../store/schema.ts';
import { type DerivedTrace, encodeTraces, tryWriteTraces, writeTraces } from '../../store/trace-writes.ts';
import { copyOfWaiting, deleteWaiting } from '../../store/waiting-traces.ts';
import { type DeriveOptions, deriveTrace, unprocessable } from './derive.ts';
import { type BatchPlan, planBatch, type ReadyTrace } from './plan-batch.ts';
import type { SettlingTimes } from './settling.ts';
import { chunkBySize, MAX_TRACE_BYTES, TRACE_TOO_LARGE } from './trace-chunks.ts';

export type SettleOptions = DeriveOptions & { times: SettlingTimes };

/** Does one batch of a leased lane's work, all or nothing, and ends the lease. */
export async function settleLane(db: Sql, lease: Lease, options: SettleOptions): Promise<void> {
  // If a renewal fails and the lane is taken, `finishLease` writes nothing.
  const renewal = setInterval(() => renewLease(db, lease).catch(() => {}), LEASE_MS / 3);
  try {
    const { lane } = lease;
    const plan = await planBatch(db, lane, options.times);
    const traces = await deriveBatch(db, lane, plan, options);
    const commit = (write: (trx: Sql) => Promise<void>): Promise<void> =>
      finishLease(db, lease, async (trx) => {
        await write(trx);
        await deleteNotes(trx, lane, plan.notes);
        await deleteWaiting(trx, lane, plan.waited);
        if (plan.waiting.length > 0) await runCopies(trx, [copyOfWaiting(lane, plan.waiting)]);
      });
    try {
      const encoded = encodeTraces(lane, traces);
      await commit((trx) => writeTraces(trx, encoded));
    } catch (error) {
      if (!isDataError(error)) throw error;
      await commit((trx) => writeOneByOne(trx, lane, plan, traces));
    }
  } finally {
    clearInterval(renewal);
  }
}

async function deriveBatch(db: Sql, lane: number, plan: BatchPlan, options: DeriveOptions): Promise<DerivedTrace[]> {
  const traces: DerivedTrace[] = [];
  const readable = plan.ready.filter((ready) => {
    if (ready.arrivals.bytes > MAX_TRACE_BYTES) traces.push(unprocessable(ready, [], TRACE_TOO_LARGE));
    return ready.arrivals.bytes <= MAX_TRACE_BYTES;
  });
  for (const chunk of chunkBySize(readable, ({ arrivals }) => arrivals.bytes)) {
    const fragments = await readFragments(db, {
      lane,
      traceIds: chunk.map(({ traceId }) => traceId),
      since: plan.since,
    });
    const derive = (ready: ReadyTrace): Promise<DerivedTrace> =>
      deriveTrace(ready, fragments.get(ready.traceId) ?? [], options);
    // Extractor functions may wait, so their traces are derived together. One at a time takes less memory.
    if (options.extractors) traces.push(...(await Promise.all(chunk.map(derive))));
    else for (const ready of chunk) traces.push(await derive(ready));
  }
  return traces;
}

/** Finds the traces whose values the database refuses, and marks them, so that they cannot block their lane. */
async function writeOneByOne(trx: Sql, lane: number, plan: BatchPlan, traces: DerivedTrace[]): Promise<void> {
  for (const trace of traces) {
    const error = await tryWriteTraces(trx, lane, [trace]);
    const ready = error && plan.ready.find(({ traceId }) => traceId === trace.traceId);
    if (ready) await writeTraces(trx, encodeTraces(lane, [unprocessable(ready, [], messageOf(error))]));
  }
}
