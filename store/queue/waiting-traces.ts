import { sql } from 'kysely';
import { type Copy, copyOf } from '../connection/copy-format.ts';
import type { Sql } from '../schema.ts';
import { ofTraces } from './lanes.ts';

/** A trace that was looked at and had not settled. `since` is when its oldest unprocessed fragment arrived. */
export type WaitingTrace = { traceId: string; since: Date; dueAt: Date };

/** The waiting traces among `traceIds`, and up to `limit` others that are due. Also gives the database's time. */
export async function readWaiting(
  db: Sql,
  lane: number,
  traceIds: string[],
  limit: number,
): Promise<{ now: Date; waiting: WaitingTrace[] }> {
  const columns = sql`trace_id as "traceId", since, due_at as "dueAt"`;
  const { rows } = await sql<WaitingTrace & { now: Date }>`
    select now(), found.* from (select) clock left join (
      select ${columns} from waiting_traces where ${ofTraces(lane, traceIds)}
      union
      (select ${columns} from waiting_traces where lane = ${lane} and due_at <= now() order by due_at limit ${limit})
    ) found on true`.execute(db);
  return { now: (rows[0] as { now: Date }).now, waiting: rows.filter(({ traceId }) => traceId) };
}

export async function deleteWaiting(db: Sql, lane: number, traceIds: string[]): Promise<void> {
  if (traceIds.length > 0) await db.deleteFrom('waiting_traces').where(ofTraces(lane, traceIds)).execute();
}

export function copyOfWaiting(lane: number, traces: WaitingTrace[]): Copy {
  const rows = traces.map(({ traceId, since, dueAt }) => ({ lane, trace_id: traceId, since, due_at: dueAt }));
  return copyOf(
    'waiting_traces',
    { lane: 'int2', trace_id: 'uuid', since: 'timestamptz', due_at: 'timestamptz' },
    rows,
  );
}
