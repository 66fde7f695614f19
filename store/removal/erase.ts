import { type RawBuilder, sql } from 'kysely';
import { forgetAnswers } from '../experiments/model-answers.ts';
import { ALL_LANES, groupByLane, lockLanes, ofTraces, revokeLeases } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter, NAME_COLUMNS } from '../traces/filter-sql.ts';
import { removeTraces, storedName } from '../traces/trace-writes.ts';
import { removeQuotes } from './quotes.ts';
import { addTombstones, markErased, type Subject } from './tombstones.ts';

const BATCH_TRACES = 500;

/** `selfContained` names the metrics that never see a trace's earlier turns. */
type Erasure = { db: Sql; selfContained: string[] };

/** Deletes traces, whether or not they have settled or even arrived. Gives the ids of those that were stored. */
export function eraseTraces(erasure: Erasure, traceIds: string[]): Promise<string[]> {
  return eraseInBatches(erasure, [...new Set(traceIds)], sql`false`);
}

/**
 * Deletes a session's or a user's settled traces, and gives their ids. The evaluator deletes those that have begun by
 * now as it settles them, since only then is it known whose they are.
 */
export async function eraseSubject(erasure: Erasure, subject: Subject): Promise<string[]> {
  const { db } = erasure;
  await markErased(db, subject);
  await db.transaction().execute(async (trx) => {
    // A batch under way knows nothing of the mark. Once none can commit, the search below misses no trace.
    await revokeLeases(trx, ALL_LANES);
    await sql`delete from jobs where session ->> ${subject.key}::text = ${storedName(subject.id)}`.execute(trx);
  });
  const rows = await db
    .selectFrom('traces')
    .select('trace_id')
    .where(matchesFilter({ [subject.key]: subject.id }))
    .execute();
  const doomed = sql<boolean>`${sql.ref(NAME_COLUMNS[subject.key])} is not distinct from ${storedName(subject.id)}`;
  return eraseInBatches(
    erasure,
    rows.map(({ trace_id }) => trace_id),
    doomed,
  );
}

/** `doomed` holds for traces that a later batch deletes, and whose scores therefore need no care. */
async function eraseInBatches(
  { db, selfContained }: Erasure,
  traceIds: string[],
  doomed: RawBuilder<boolean>,
): Promise<string[]> {
  const erased: string[] = [];
  for (const [lane, ids] of groupByLane(traceIds, (id) => id)) {
    for (let at = 0; at < ids.length; at += BATCH_TRACES) {
      const batch = ids.slice(at, at + BATCH_TRACES);
      await db.transaction().execute(async (trx) => {
        // The scores that quote these traces may lie in any lane.
        await lockLanes(trx, ALL_LANES);
        await revokeLeases(trx, [lane]);
        await removeQuotes(trx, lane, batch, { doomed, selfContained });
        const gone = await eraseInLane(trx, lane, batch);
        // In the same transaction, since after a crash nothing would show that cached answers were still to go.
        if (gone.length > 0) await forgetAnswers(trx);
        erased.push(...gone);
      });
    }
  }
  return erased;
}

/** Takes traces out of every table and of the statistics, and gives those that were stored. The lane must be locked. */
export async function eraseInLane(trx: Sql, lane: number, traceIds: string[]): Promise<string[]> {
  if (traceIds.length === 0) return [];
  const summarised = await removeTraces(trx, lane, traceIds);
  await deleteAttached(trx, lane, traceIds);
  return [...new Set([...summarised.keys(), ...(await bury(trx, lane, traceIds))])];
}

/** Deletes all that hangs on traces' summaries. Notes hold only ids, and the evaluator clears them. */
export async function deleteAttached(trx: Sql, lane: number, traceIds: string[]): Promise<void> {
  const these = ofTraces(lane, traceIds);
  // Current and past scores have an index each.
  for (const superseded of ['is', 'is not'] as const) {
    await trx.deleteFrom('scores').where(these).where('superseded_at', superseded, null).execute();
  }
  for (const table of ['jobs', 'feedback', 'waiting_traces'] as const) {
    await trx.deleteFrom(table).where(these).execute();
  }
}

/** Deletes traces' fragments and leaves tombstones. Gives the trace id of each fragment. */
export async function bury(trx: Sql, lane: number, traceIds: string[]): Promise<string[]> {
  await addTombstones(trx, lane, traceIds);
  const rows = await trx.deleteFrom('fragments').where(ofTraces(lane, traceIds)).returning('trace_id').execute();
  return rows.map(({ trace_id }) => trace_id);
}
