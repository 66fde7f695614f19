import { randomUUID } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import type { TraceSummary } from '../../model/api/traces.ts';
import { fromNow } from '../connection/interval.ts';
import { steerPlanner } from '../connection/planner.ts';
import { ofTraces, skipSync } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';
import type { ScoreKey } from './scores.ts';

// A job asks for one metric on one target. It is leased by pushing `due_at` ahead, so it comes back if its worker dies.
// Asking again takes the lease away, so a result commits only if the trace has not changed since the job was claimed.

export const JOB_LEASE_MS = 12_000;

export type NewJob = ScoreKey & {
  /** The rule whose budget pays. */
  rule: string;
  /** 0 if no rule has chosen it anew, and it only checks that a score still holds. */
  probability: number;
  /** The most calls to models that it makes. */
  calls: number;
  /** For a session, whose `trace_id` is its `sessionKeyOf`. */
  session: Pick<TraceSummary, 'sessionId' | 'service' | 'userId' | 'production'> | null;
  /** The backfill or reprocessing that asked for it. Such jobs come after live ones. */
  task: string | null;
  due_at: Date;
};

export type JobRow = NewJob & { lease: string | null; attempts: number };

export function keyOf({ trace_id, scope, span_id, metric }: ScoreKey): string {
  return `${trace_id}\0${scope}\0${span_id}\0${metric}`;
}

/** Where several ask for one score, the highest probability counts, and its rule pays. */
export async function enqueueJobs(trx: Sql, jobs: NewJob[]): Promise<void> {
  if (jobs.length === 0) return;
  const likeliest = new Map(jobs.toSorted((a, b) => a.probability - b.probability).map((job) => [keyOf(job), job]));
  const columns = sql`trace_id, lane, scope, span_id, metric, rule, probability, calls, session, task, due_at`;
  // Two lanes may ask for the same sessions, and a fixed order keeps them from deadlocking.
  await sql`
    insert into jobs as known (${columns})
    select ${columns} from json_populate_recordset(null::jobs, ${JSON.stringify([...likeliest.values()])})
    order by trace_id, scope, metric
    on conflict (trace_id, lane, scope, span_id, metric) do update set
      lease = null, attempts = 0, due_at = excluded.due_at, calls = excluded.calls, session = excluded.session,
      probability = greatest(known.probability, excluded.probability),
      rule = case when known.probability > excluded.probability then known.rule else excluded.rule end,
      task = case when known.task is not null then excluded.task end`.execute(trx);
}

/** What has been scored or asked for on some traces, and so must be looked at again when they change. */
export async function readAsked(
  db: Sql,
  lane: number,
  traceIds: string[],
): Promise<Omit<NewJob, 'session' | 'task' | 'due_at'>[]> {
  if (traceIds.length === 0) return [];
  const columns = ['trace_id', 'lane', 'scope', 'span_id', 'metric', 'rule', 'calls'] as const;
  const these = ofTraces(lane, traceIds);
  return db
    .selectFrom('scores')
    .select([...columns, sql<number>`0::float8`.as('probability')])
    .where(these)
    .where('superseded_at', 'is', null)
    .where('session_key', 'is', null)
    .unionAll(
      db
        .selectFrom('jobs')
        .select([...columns, 'probability'])
        .where(these),
    )
    .execute();
}

export type JobQueue = { paid: boolean; pausedRules: string[] };
export type DueLane = { lane: number; live: boolean };

function due({ paid, pausedRules }: JobQueue, live: boolean): RawBuilder<boolean> {
  return sql`least(calls, 1) = ${sql.lit(Number(paid))} and num_nonnulls(task) = ${sql.lit(Number(!live))} and
    due_at <= now() and rule <> all(${pausedRules}::text[])`;
}

/** The lanes that have live jobs due or, if none has, those with background jobs. */
export async function lanesWithJobs(db: Sql, queue: JobQueue): Promise<DueLane[]> {
  // Not `exists`, for which the planner hopes to be lucky early in a scan of the whole table.
  const has = (live: boolean): RawBuilder<boolean> =>
    sql`(select due_at from jobs where jobs.lane = lanes.lane and ${due(queue, live)} order by due_at limit 1) is not null`;
  const { rows } = await sql<DueLane>`
    select lane, ${has(true)} as live from lanes where ${has(true)} or ${has(false)} order by random()`.execute(db);
  return rows.some(({ live }) => live) ? rows.filter(({ live }) => live) : rows;
}

const leaseEnd = fromNow(JOB_LEASE_MS);

/** `is true` has the rows looked up in a hash table. As a join, a queue's statistics may have each compared with each. */
function isAmong(columns: RawBuilder<unknown>, rows: RawBuilder<unknown>): RawBuilder<boolean> {
  return sql`((${columns}) in (select ${columns} from ${rows})) is true`;
}

export function claimJobs(db: Sql, queue: JobQueue, { lane, live }: DueLane, limit: number): Promise<JobRow[]> {
  return db.transaction().execute(async (trx) => {
    await skipSync(trx);
    await steerPlanner(trx);
    const { rows } = await sql<JobRow>`
      with chosen as (
        select trace_id, scope, span_id, metric from jobs where lane = ${lane} and ${due(queue, live)}
        order by due_at limit ${limit} for update skip locked)
      update jobs set lease = ${randomUUID()}, attempts = attempts + 1, due_at = ${leaseEnd}
      where lane = ${lane} and trace_id = any(array(select trace_id from chosen)) and
        ${isAmong(sql`trace_id, scope, span_id, metric`, sql`chosen`)}
      returning *`.execute(trx);
    return rows;
  });
}

/** Those of a lane's jobs whose leases still hold. */
function held(lane: number, jobs: JobRow[]): RawBuilder<boolean> {
  const keys = jobs.map(({ trace_id, scope, span_id, metric, lease }) => ({ trace_id, scope, span_id, metric, lease }));
  const given = sql`json_populate_recordset(null::jobs, ${JSON.stringify(keys)})`;
  const traceIds = [...new Set(jobs.map(({ trace_id }) => trace_id))];
  return sql`${ofTraces(lane, traceIds)} and ${isAmong(sql`trace_id, scope, span_id, metric, lease`, given)}`;
}

export async function renewJobs(db: Sql, lane: number, jobs: JobRow[]): Promise<void> {
  await sql`update jobs set due_at = ${leaseEnd} where ${held(lane, jobs)}`.execute(db);
}

/** Deletes the jobs whose leases still hold, and gives those. */
export async function finishJobs(trx: Sql, lane: number, jobs: JobRow[]): Promise<Set<JobRow>> {
  const { rows } = await sql<JobRow>`
    delete from jobs where ${held(lane, jobs)} returning trace_id, scope, span_id, metric, lease`.execute(trx);
  // A worker may hold two claims on one job, of which only the later counts.
  const leases = new Map(rows.map((row) => [keyOf(row), row.lease]));
  return new Set(jobs.filter((job) => leases.get(keyOf(job)) === job.lease));
}

/** Hands a job back, due after `delayMs`. Only an attempt that is `counted` brings it nearer to being given up. */
export async function releaseJob(db: Sql, job: JobRow, delayMs: number, counted: boolean): Promise<void> {
  await sql`
    update jobs set lease = null, attempts = attempts - ${counted ? 0 : 1}, due_at = ${fromNow(delayMs)}
    where ${held(job.lane, [job])}`.execute(db);
}

const idleBackground = (rule: string): RawBuilder<boolean> =>
  sql`rule = ${rule} and task is not null and lease is null`;

/** Lets a rule's background jobs wait for the next day's budget. */
export async function postponeBackground(db: Sql, rule: string): Promise<void> {
  const tomorrow = sql`date_bin('1 day', now(), 'epoch') + interval '1 day'`;
  await sql`
    update jobs set due_at = ${tomorrow} where ${idleBackground(rule)} and calls > 0 and due_at < ${tomorrow}`.execute(
    db,
  );
}

export async function resumeBackground(db: Sql, rule: string): Promise<void> {
  await sql`update jobs set due_at = now() where ${idleBackground(rule)} and due_at > now()`.execute(db);
}

/** Leaves the jobs of a rule or a task with no rule to pay for them, so that workers drop them. Gives their number. */
export async function abandonJobs(db: Sql, of: { rule: string } | { task: string }): Promise<number> {
  const { numUpdatedRows } = await db
    .updateTable('jobs')
    .set({ rule: '', lease: null, due_at: sql`now()` })
    .where((job) => job.and(of))
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows);
}

/** The jobs for a trace or a session key. */
export function readJobs(db: Sql, lane: number, traceId: string): Promise<JobRow[]> {
  return db
    .selectFrom('jobs')
    .selectAll()
    .where(ofTraces(lane, [traceId]))
    .execute();
}

export async function countJobsByRule(db: Sql): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('jobs')
    .select(['rule', sql<number>`count(*)`.as('count')])
    .groupBy('rule')
    .execute();
  return new Map(rows.map(({ rule, count }) => [rule, count]));
}
