import { sql } from 'kysely';
import type { Task } from '../model/api/tasks.ts';
import type { Filter } from '../model/filter.ts';
import { runCopies } from './copy.ts';
import { matchesFilter } from './filter-sql.ts';
import { copyOfNotes } from './notes.ts';
import type { Sql } from './schema.ts';

// A task's work is its notes, so it outlives the process that queued it, and its progress is what is left of them.

/** `dropped` is how many of its traces were still queued when it was cancelled. */
type TaskRow = Pick<Task, 'id' | 'kind' | 'filter' | 'total'> & {
  created_at: Date;
  dropped: number;
  cancelled: boolean;
};

type NewTask = { kind: string; filter: Filter; signal?: AbortSignal; pageSize?: number };

/** Queues each settled trace that matches, a page at a time. If that fails or `signal` aborts, the task is cancelled. */
export async function startTask(db: Sql, { kind, filter, signal, pageSize = 8000 }: NewTask): Promise<Task> {
  const { rows } = await sql<{ id: string }>`
    insert into tasks (kind, filter) values (${kind}, ${JSON.stringify(filter)}) returning id`.execute(db);
  const id = rows[0]?.id as string;
  try {
    for await (const traceIds of pagesOf(db, filter, pageSize)) {
      if (signal?.aborted) break;
      await db.transaction().execute(async (trx) => {
        await runCopies(trx, [copyOfNotes(traceIds, id)]);
        await sql`update tasks set total = total + ${traceIds.length} where id = ${id}`.execute(trx);
      });
    }
  } catch (error) {
    await cancelTask(db, id).catch(() => {});
    throw error;
  }
  if (signal?.aborted) await cancelTask(db, id);
  return (await getTask(db, id)) as Task;
}

// By id, which unlike a start time stays the same when a trace is derived again meanwhile.
async function* pagesOf(db: Sql, filter: Filter, size: number): AsyncGenerator<string[]> {
  const first = db.selectFrom('traces').select('trace_id').where(matchesFilter(filter)).orderBy('trace_id').limit(size);
  for (let page = first; ; ) {
    const traceIds = (await page.execute()).map((row) => row.trace_id);
    if (traceIds.length > 0) yield traceIds;
    if (traceIds.length < size) return;
    page = first.where('trace_id', '>', traceIds.at(-1) as string);
  }
}

export async function getTask(db: Sql, taskId: string): Promise<Task | undefined> {
  // Notes first: a cancellation between the two reads then cannot pass for work done.
  const queued = await sql<{ traces: number }>`
    select coalesce(sum(cardinality(trace_ids)), 0) as traces from notes where task = ${taskId}`.execute(db);
  const left = queued.rows[0]?.traces ?? 0;
  const [row] = (await sql<TaskRow>`select * from tasks where id = ${taskId}`.execute(db)).rows;
  if (!row) return undefined;
  const { id, kind, filter, total, dropped, cancelled } = row;
  const status = cancelled ? 'cancelled' : left > 0 ? 'running' : 'done';
  return {
    id,
    kind,
    filter,
    createdMs: row.created_at.getTime(),
    status,
    total,
    done: Math.max(total - dropped - left, 0),
  };
}

/** Drops the task's notes. A batch that is under way still ends. A task that is done stays so. */
export async function cancelTask(db: Sql, id: string): Promise<void> {
  for (const { lane } of await db.selectFrom('notes').select('lane').distinct().where('task', '=', id).execute()) {
    await db.transaction().execute(async (trx) => {
      // An evaluator also locks the lane before it deletes notes, so the two cannot deadlock.
      await trx.selectFrom('lanes').select('lane').where('lane', '=', lane).forUpdate().execute();
      const { rows } = await sql<{ traces: number }>`
        delete from notes where lane = ${lane} and task = ${id} returning cardinality(trace_ids) as traces`.execute(
        trx,
      );
      const dropped = rows.reduce((sum, { traces }) => sum + traces, 0);
      await sql`update tasks set cancelled = true, dropped = dropped + ${dropped} where id = ${id}`.execute(trx);
    });
  }
}
