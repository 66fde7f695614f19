import { groupBy } from '../../../model/group-by.ts';
import { messageOf } from '../../../model/text.ts';
import { isDataError } from '../../../store/connection/connect.ts';
import { runCopies } from '../../../store/connection/copy.ts';
import { enqueueJobs, type NewJob, readAsked } from '../../../store/online/jobs.ts';
import { finishLease, LEASE_MS, type Lease, renewLease } from '../../../store/queue/lanes.ts';
import { deleteNotes } from '../../../store/queue/notes.ts';
import { copyOfWaiting, deleteWaiting } from '../../../store/queue/waiting-traces.ts';
import { eraseInLane } from '../../../store/removal/erase.ts';
import type { Sql } from '../../../store/schema.ts';
import { encodeTraces, tryWriteTraces, writeTraces } from '../../../store/traces/trace-writes.ts';
import { exportScores } from '../deliveries/score-export.ts';
import type { Evaluation } from '../evaluation.ts';
import type { Timing } from '../timing.ts';
import { type Derivation, unprocessable } from './derive.ts';
import { deriveBatch } from './derive-batch.ts';
import { findErased } from './erased.ts';
import { planBatch } from './plan-batch.ts';

/** Does one batch of a leased lane's work, all or nothing, and ends the lease. */
export async function settleLane(evaluation: Evaluation, lease: Lease): Promise<void> {
  const { db, settings } = evaluation;
  // If a renewal fails and the lane is taken, `finishLease` writes nothing.
  const renewal = setInterval(() => renewLease(db, lease).catch(() => {}), LEASE_MS / 3);
  try {
    const { lane } = lease;
    const plan = await planBatch(db, lane, settings.timing);
    const derived = await deriveBatch(evaluation, lease, plan);
    const erased = await findErased(
      db,
      derived.map(({ trace }) => trace),
    );
    const derivations = derived.filter(({ trace }) => !erased.has(trace.traceId));
    const commit = (write: (trx: Sql) => Promise<Derivation[]>): Promise<void> =>
      finishLease(db, lease, async (trx) => {
        await eraseInLane(trx, lane, [...plan.deleted, ...erased]);
        const written = await write(trx);
        await enqueueJobs(trx, await jobsFor(trx, lane, written, settings.timing));
        if (settings.exportScores)
          await exportScores(
            trx,
            written.flatMap(({ ready, computed }) => (ready.changed ? computed : [])),
          );
        await deleteNotes(trx, lane, plan.notes);
        await deleteWaiting(trx, lane, plan.waited);
        if (plan.waiting.length > 0) await runCopies(trx, [copyOfWaiting(lane, plan.waiting)]);
      });
    try {
      const encoded = encodeTraces(
        lane,
        derivations.map(({ trace }) => trace),
      );
      await commit((trx) => writeTraces(trx, encoded).then(() => derivations));
    } catch (error) {
      if (!isDataError(error)) throw error;
      await commit((trx) => writeOneByOne(trx, lane, derivations));
    }
  } finally {
    clearInterval(renewal);
  }
}

/** Finds the traces whose values the database refuses, and marks them, so that they cannot block their lane. */
async function writeOneByOne(trx: Sql, lane: number, derivations: Derivation[]): Promise<Derivation[]> {
  const written: Derivation[] = [];
  for (const derivation of derivations) {
    const error = await tryWriteTraces(trx, lane, [derivation.trace]);
    if (error)
      await writeTraces(trx, encodeTraces(lane, [unprocessable(derivation.ready, [], messageOf(error)).trace]));
    else written.push(derivation);
  }
  return written;
}

/** What the rules chose, and a second look at whatever was scored on an earlier revision. */
async function jobsFor(trx: Sql, lane: number, derivations: Derivation[], timing: Timing): Promise<NewJob[]> {
  const revisedIds = derivations.filter(({ ready }) => ready.stored).map(({ ready }) => ready.traceId);
  const askedOf = groupBy(await readAsked(trx, lane, revisedIds), ({ trace_id }) => trace_id);
  return derivations.flatMap(({ ready, trace, choices }) => {
    const again = (askedOf.get(ready.traceId) ?? []).map((asked) => ({ ...asked, session: null, quietMs: 0 }));
    const paidQuietMs = trace.facts.incomplete ? timing.paidIncompleteQuietMs : timing.paidQuietMs;
    return [...again, ...choices].map(({ quietMs, ...job }) => ({
      task: ready.changed ? null : (ready.tasks.toSorted().at(-1) ?? null),
      due_at: new Date(trace.lastArrivedAt.getTime() + Math.max(quietMs, job.calls > 0 ? paidQuietMs : 0)),
      ...job,
    }));
  });
}
