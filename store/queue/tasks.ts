import { sql } from 'kysely';
import type { Task } from '../../model/api/tasks.ts';
import type { Filter } from '../../model/filter.ts';
import { runCopies } from '../connection/copy.ts';
import { abandonJobs } from '../online/jobs.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from '../traces/filter-sql.ts';
import { lockLanes } from './lanes.ts';
import { copyOfNotes } from './notes.ts';

// A task's work is its notes, so it outlives the process that queued it, and its progress is what is left of them.

/** `dropped` is how many of its traces were still queued when it was cancelled. */
type TaskRow = Pick<Task, 'id' | 'kind' | 'rule' | 'filter' | 'total'> & {
  created_at: Date;
  dropped: number;
  cancelled: boolean;
};

type NewTask = { kind: string; rule?: string; filter: Filter; signal?: AbortSignal; pageSize?: number };

/** Queues each settled trace that matches, a page at a time. If that fails or `signal` aborts, the task is cancelled. */
export async function startTask(db: Sql, { kind, rule, filter, signal, pageSize = 8000 }: NewTask): Promise<Task> {
  const { rows } = await sql<{ id: string }>`
    insert into tasks (kind, rule, filter) values (${kind}, ${rule ?? null}, ${JSON.stringify(filter)}) returning id`.execute(
    db,
  );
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
  const queued = await sql<{ traces: number; jobs: number }>`
    select coalesce(sum(traces), 0) as traces, coalesce(sum(jobs), 0) as jobs from (
      select lane, cardinality(trace_ids) as traces, 0 as jobs from notes where task = ${taskId}
      union all select lane, 0, 1 from jobs where task = ${taskId}
    ) by_lane`.execute(db);
  const { traces: left = 0, jobs = 0 } = queued.rows[0] ?? {};
  const [row] = (await sql<TaskRow>`select * from tasks where id = ${taskId}`.execute(db)).rows;
  if (!row) return undefined;
  const { id, kind, rule, filter, total, dropped, cancelled } = row;
  const status = cancelled ? 'cancelled' : left + jobs > 0 ? 'running' : 'done';
  return {
    id,
    kind,
    rule,
    jobs,
    filter,
    createdMs: row.created_at.getTime(),
    status,
    total,
    done: Math.max(total - dropped - left, 0),
  };
}

/** Drops the task's notes and jobs. A batch that is under way still ends. A task that is done stays so. */
export async function cancelTask(db: Sql, id: string): Promise<void> {
  for (const { lane } of await db.selectFrom('notes').select('lane').distinct().where('task', '=', id).execute()) {
    await db.transaction().execute(async (trx) => {
      // An evaluator also locks the lane before it deletes notes, so the two cannot deadlock.
      await lockLanes(trx, [lane]);
      const { rows } = await sql<{ traces: number }>`
        delete from notes where lane = ${lane} and task = ${id} returning cardinality(trace_ids) as traces`.execute(
        trx,
      );
      const dropped = rows.reduce((sum, { traces }) => sum + traces, 0);
      await sql`update tasks set cancelled = true, dropped = dropped + ${dropped} where id = ${id}`.execute(trx);
    });
  }
  if ((await abandonJobs(db, { task: id })) > 0)
    await sql`update tasks set cancelled = true where id = ${id}`.execute(db);
}

export async function getLatestBackfill(db: Sql, rule: string): Promise<Task | undefined> {
  const { rows } = await sql<{
    id: string;
  }>`select id from tasks where rule = ${rule} order by created_at desc limit 1`.execute(db);
  return rows[0] && getTask(db, rows[0].id);
}

/** The rule of each of these tasks that is a backfill. */
export async function readBackfillRules(db: Sql, taskIds: string[]): Promise<Map<string, string>> {
  if (taskIds.length === 0) return new Map();
  const { rows } = await sql<{ id: string; rule: string }>`
    select id, rule from tasks where id = any(${taskIds}::uuid[]) and rule is not null and not cancelled`.execute(db);
  return new Map(rows.map(({ id, rule }) => [id, rule]));
}
