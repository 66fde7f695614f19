import { sql } from 'kysely';
import { hashOf } from '../experiments/json-pages.ts';
import { ofTraces } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';
import { storedName } from '../traces/trace-writes.ts';

// What is remembered of a deletion. Ingest never looks here: the evaluator drops what arrives for a deleted trace.

/** A session or a user. */
export type Subject = { key: 'sessionId' | 'userId'; id: string };

export async function addTombstones(trx: Sql, lane: number, traceIds: string[]): Promise<void> {
  await trx
    .insertInto('tombstones')
    .values(traceIds.map((trace_id) => ({ trace_id, lane })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Those of a lane's traces that have been deleted. */
export async function readTombstones(db: Sql, lane: number, traceIds: string[]): Promise<Set<string>> {
  const rows = await db.selectFrom('tombstones').select('trace_id').where(ofTraces(lane, traceIds)).execute();
  return new Set(rows.map(({ trace_id }) => trace_id));
}

export async function markErased(db: Sql, subject: Subject): Promise<void> {
  await sql`
    insert into erased_subjects values (${hashOfSubject(subject)}, now())
    on conflict (subject) do update set erased_at = excluded.erased_at`.execute(db);
}

/** Tells when a subject was deleted, if that was at or after `since`. */
export async function readErasures(db: Sql, since: Date): Promise<(subject: Subject) => Date | undefined> {
  const { rows } = await sql<{ subject: string; erased_at: Date }>`
    select subject, erased_at from erased_subjects where erased_at >= ${since}`.execute(db);
  const times = new Map(rows.map(({ subject, erased_at }) => [subject, erased_at]));
  return (subject) => (times.size > 0 ? times.get(hashOfSubject(subject)) : undefined);
}

function hashOfSubject({ key, id }: Subject): string {
  return hashOf(`${key} ${storedName(id)}`);
}
