import { sql } from 'kysely';
import { ALL_LANES, finishLease, leaseLane } from '../queue/lanes.ts';
import { dropPartition, listPartitions } from '../queue/partitions.ts';
import type { Sql } from '../schema.ts';
import { deleteSummaries } from '../traces/trace-writes.ts';
import { bury, deleteAttached } from './erase.ts';

const BATCH_TRACES = 1000;
const DAY_MS = 86_400_000;

/** How long what is only bookkeeping is kept, whatever the retention. */
const BOOKKEEPING = sql`interval '30 days'`;

/**
 * Does one round of removing the traces that first arrived more than `days` whole days ago, in UTC. The rollups keep
 * them. Gives true if there is more to do.
 */
export async function expireTraces(db: Sql, days: number): Promise<boolean> {
  const { rows } = await sql<{ horizon: Date }>`
    select date_bin('1 day', now(), 'epoch') - ${`${days * 24} hours`}::interval as horizon`.execute(db);
  const { horizon } = rows[0] as { horizon: Date };
  let more = false;
  for (const lane of ALL_LANES) more = (await expireLane(db, lane, horizon)) || more;
  if (more) return true;
  // Only now that no summary needs them, so that no trace is ever read or derived from a part of its fragments.
  const expired = (await listPartitions(db)).filter((day) => Date.parse(day) + DAY_MS <= horizon.getTime());
  for (const day of expired) await dropPartition(db, day);
  await sql`delete from incidents where resolved_at < ${horizon}`.execute(db);
  await sql`
    delete from feedback where created_at < ${horizon} and not exists (
      select from traces where traces.trace_id = feedback.trace_id and traces.lane = feedback.lane)`.execute(db);
  // An old trace may have settled while its day was being dropped.
  return expired.length > 0;
}

/** Takes its turn on the lane as an evaluator does, so no batch that is under way holds one of the traces. */
async function expireLane(db: Sql, lane: number, horizon: Date): Promise<boolean> {
  const oldest = (on: Sql, limit: number): Promise<{ trace_id: string; last_arrived_at: Date }[]> =>
    on
      .selectFrom('traces')
      .select(['trace_id', 'last_arrived_at'])
      .where('lane', '=', lane)
      .where('first_arrived_at', '<', horizon)
      .orderBy('first_arrived_at')
      .limit(limit)
      .execute();
  if ((await oldest(db, 1)).length === 0) return false;
  await sql`update expiry set horizon = ${horizon} where horizon < ${horizon}`.execute(db);
  const lease = await leaseLane(db, lane);
  if (!lease) return true;
  await finishLease(db, lease, async (trx) => {
    const traces = await oldest(trx, BATCH_TRACES);
    const idsOf = (some: typeof traces): string[] => some.map(({ trace_id }) => trace_id);
    await deleteSummaries(trx, lane, idsOf(traces));
    await deleteAttached(trx, lane, idsOf(traces));
    // The rest of a trace that went on past midnight must not pass for a new one.
    const straddling = traces.filter(({ last_arrived_at }) => last_arrived_at >= horizon);
    if (straddling.length > 0) await bury(trx, lane, idsOf(straddling));
  });
  return true;
}

/** Forgets old deletions, finished tasks, and what rules spent and wanted. */
export async function pruneBookkeeping(db: Sql): Promise<void> {
  for (const rows of [
    sql`tombstones where created_at < now() - ${BOOKKEEPING}`,
    sql`erased_subjects where erased_at < now() - ${BOOKKEEPING}`,
    sql`rule_spending where day < now() - ${BOOKKEEPING}`,
    sql`rule_demand where hour < now() - interval '3 days'`,
  ]) {
    await sql`delete from ${rows}`.execute(db);
  }
  const { rows: busy } = await sql<{ task: string }>`
    select task from notes where task is not null union select task from jobs where task is not null`.execute(db);
  await sql`
    delete from tasks
    where created_at < now() - ${BOOKKEEPING} and id <> all(${busy.map(({ task }) => task)}::uuid[])`.execute(db);
}
