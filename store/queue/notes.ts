import { sql } from 'kysely';
import { type Copy, copyOf } from '../connection/copy-format.ts';
import { fromNow, interval } from '../connection/interval.ts';
import type { Sql } from '../schema.ts';
import { groupByLane } from './lanes.ts';

// A note says that some traces of a lane need a look. Ingest writes one per lane and commit, so the queue stays small.
// A note with a task asks for its traces to be derived again even if nothing new has arrived, after all live work.

export type Note = { id: string; arrivedAt: Date; task: string | null; traceIds: string[] };

const TRACES_PER_NOTE = 250;

export function copyOfNotes(traceIds: Iterable<string>, task: string | null = null): Copy {
  const rows = [];
  for (const [lane, ids] of groupByLane(traceIds, (id) => id)) {
    for (let at = 0; at < ids.length; at += TRACES_PER_NOTE) {
      rows.push({ lane, task, trace_ids: ids.slice(at, at + TRACES_PER_NOTE) });
    }
  }
  return copyOf('notes', { lane: 'int2', task: 'uuid', trace_ids: 'uuid[]' }, rows);
}

/**
 * The free lanes that have notes at least `quietMs` old or a waiting trace that is due. The longest unserved is first.
 * For `gatherMs` after a batch, only work that is overdue by as much counts.
 */
export async function lanesWithWork(
  db: Sql,
  { quietMs, gatherMs }: { quietMs: number; gatherMs: number },
): Promise<number[]> {
  const earlier = fromNow(-gatherMs);
  const time = sql`case when leased_until > ${earlier} then ${earlier} else now() end`;
  const { rows } = await sql<{ lane: number }>`
    select lane from lanes
    where leased_until <= now() and (
      exists (select from notes where notes.lane = lanes.lane and arrived_at <= ${time} - ${interval(quietMs)} offset 0) or
      exists (select from waiting_traces w where w.lane = lanes.lane and due_at <= ${time} offset 0))
    order by leased_until`.execute(db);
  return rows.map(({ lane }) => lane);
}

/** A lane's oldest notes that are at least `ageMs` old, up to about `traces` traces in all. */
export async function readNotes(db: Sql, lane: number, ageMs: number, traces: number): Promise<Note[]> {
  const { rows } = await sql<Note>`
    select id, arrived_at as "arrivedAt", task, trace_ids as "traceIds" from (
      select *, sum(cardinality(trace_ids)) over (order by task is not null, arrived_at rows unbounded preceding) as upto
      from notes where lane = ${lane} and arrived_at <= ${fromNow(-ageMs)}
      order by task is not null, arrived_at limit ${traces}
    ) oldest
    where upto - cardinality(trace_ids) < ${traces}`.execute(db);
  return rows;
}

export async function deleteNotes(db: Sql, lane: number, notes: Note[]): Promise<void> {
  if (notes.length === 0) return;
  await sql`delete from notes where lane = ${lane} and id = any(${notes.map(({ id }) => id)}::uuid[])`.execute(db);
}
