import { type RawBuilder, sql } from 'kysely';
import { hashOf } from '../experiments/json-pages.ts';
import { sessionKeyOf } from '../online/scores.ts';
import { ofTraces } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';

// Where a trace's text is copied to: the scores of its session's later turns, datasets and runs.

const REMOVED = 'Removed, since it may have quoted a deleted trace.';

type Spared = { doomed: RawBuilder<boolean>; selfContained: string[] };

/**
 * Before some traces are deleted, strips the text from the scores that may have seen them as history, and starts the
 * jobs that may be reading them anew. Values stay, so no statistic changes. All lanes must be locked.
 */
export async function removeQuotes(trx: Sql, lane: number, traceIds: string[], spared: Spared): Promise<void> {
  const { rows: sessions } = await sql<{ id: string; since: Date }>`
    select session_id as id, min(started_at) as since from traces
    where ${ofTraces(lane, traceIds)} and session_id is not null group by session_id`.execute(trx);
  if (sessions.length === 0) return;
  const ids = sessions.map(({ id }) => id);
  const starts = JSON.stringify(Object.fromEntries(sessions.map(({ id, since }) => [id, since.getTime()])));
  const laterTurns = sql`
    select trace_id, lane from traces where session_id = any(${ids}::text[]) and not (${spared.doomed})
      and extract(epoch from started_at at time zone 'UTC') * 1000 >= (${starts}::jsonb ->> session_id)::numeric`;
  const seeHistory = sql`(trace_id, lane) in (${laterTurns}) and span_id = '' and
    (scope = 'session' or metric <> all(${spared.selfContained}::text[]))`;

  for (const superseded of ['is', 'is not']) {
    await sql`
      update scores set score = ((score::jsonb - 'details' - 'exchanges') ||
        case when score ->> 'status' = 'scored' then ${JSON.stringify({ explanation: REMOVED })}::jsonb
        else ${JSON.stringify({ reason: REMOVED })}::jsonb end)::json
      where superseded_at ${sql.raw(superseded)} null and ${seeHistory}`.execute(trx);
  }
  // Idle jobs are updated too, since the lock keeps them from being claimed before the traces are gone.
  for (const those of [seeHistory, sql`trace_id = any(${ids.map(sessionKeyOf)}::uuid[])`]) {
    await sql`
      update jobs set lease = null, due_at = case when lease is null then due_at else 'epoch' end
      where ${those}`.execute(trx);
  }
}

/** The names of the datasets, and the ids of the runs, that hold a case made from one of these traces. */
export async function findCopies(db: Sql, traceIds: string[]): Promise<{ datasets: string[]; runs: string[] }> {
  const ofThese = sql`id_hash = any(${traceIds.map(hashOf)}::uuid[])`;
  const { rows } = await sql<{ datasets: string[]; runs: string[] }>`
    select array(select name from datasets where id in (select dataset from examples where ${ofThese}) order by name) as datasets,
      array(select distinct run from run_rows where ${ofThese}) as runs`.execute(db);
  return rows[0] as { datasets: string[]; runs: string[] };
}
