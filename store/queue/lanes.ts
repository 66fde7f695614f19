import { randomInt } from 'node:crypto';
import { type RawBuilder, sql, type UpdateObject } from 'kysely';
import { groupBy } from '../../model/group-by.ts';
import { fromNow } from '../connection/interval.ts';
import type { Sql, Tables } from '../schema.ts';

const LANE_COUNT = 16;
export const ALL_LANES = Array.from({ length: LANE_COUNT }, (_, lane) => lane);

/** A lease ends this long after its last renewal. */
export const LEASE_MS = 6000;

export type Lease = {
  lane: number;
  token: number;
  /** How many leases in a row, just before this one, were never finished. */
  unfinished: number;
  /** The traces that their holders were deriving when they were last heard of. */
  suspects: string[];
};

// Not a counter, which would give a token out again after a crash that undoes its commit.
const newToken = (): number => randomInt(2 ** 31);

/** Stored rows depend on this function, so it can never change. All digits count, since ids are not always random. */
export function laneOf(traceId: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < traceId.length; i++) hash = Math.imul(hash ^ traceId.charCodeAt(i), 0x01000193);
  return (hash >>> 16) % LANE_COUNT;
}

export function groupByLane<T>(items: Iterable<T>, traceIdOf: (item: T) => string): Map<number, T[]> {
  return groupBy(items, (item) => laneOf(traceIdOf(item)));
}

const leaseEnd = fromNow(LEASE_MS);

const ended = (): UpdateObject<Tables, 'lanes'> => ({
  token: newToken(),
  leased_until: sql`now()`,
  unfinished: 0,
  suspects: [],
});

/** Gives undefined if another evaluator holds the lane. */
export async function leaseLane(db: Sql, lane: number): Promise<Lease | undefined> {
  return db.transaction().execute(async (trx) => {
    await skipSync(trx);
    return trx
      .updateTable('lanes')
      .set({ token: newToken(), leased_until: leaseEnd, unfinished: sql`unfinished + 1` })
      .where('lane', '=', lane)
      .where('leased_until', '<=', sql<Date>`now()`)
      .returning(['lane', 'token', 'suspects', sql<number>`unfinished - 1`.as('unfinished')])
      .executeTakeFirst();
  });
}

export async function renewLease(db: Sql, { lane, token }: Lease): Promise<void> {
  await db
    .updateTable('lanes')
    .set({ leased_until: leaseEnd })
    .where('lane', '=', lane)
    .where('token', '=', token)
    .execute();
}

export async function setSuspects(db: Sql, { lane, token }: Lease, suspects: string[]): Promise<void> {
  await db.updateTable('lanes').set({ suspects }).where('lane', '=', lane).where('token', '=', token).execute();
}

/** Runs `write` in a transaction that ends the lease. Does nothing if the lease has passed to another evaluator. */
export async function finishLease(db: Sql, { lane, token }: Lease, write: (trx: Sql) => Promise<void>): Promise<void> {
  await db.transaction().execute(async (trx) => {
    await skipSync(trx);
    // A new token keeps a late renewal from taking the lane again. The row stays locked until the commit.
    const held = await trx
      .updateTable('lanes')
      .set(ended())
      .where('lane', '=', lane)
      .where('token', '=', token)
      .returning('lane')
      .executeTakeFirst();
    if (held) await write(trx);
  });
}

/** Whoever changes a lane's traces or scores locks it first, which keeps the rollup deltas exact. */
export async function lockLanes(trx: Sql, lanes: number[]): Promise<void> {
  // One at a time and in order, since Citus locks rows on one shard only, and so that no two deadlock.
  for (const lane of [...new Set(lanes)].sort((a, b) => a - b)) {
    await trx.selectFrom('lanes').select('lane').where('lane', '=', lane).forUpdate().execute();
  }
}

/** Locks lanes, given in order, and keeps the batches that are under way in them from committing. They are done again. */
export async function revokeLeases(trx: Sql, lanes: number[]): Promise<void> {
  for (const lane of lanes) {
    await trx.updateTable('lanes').set(ended()).where('lane', '=', lane).execute();
  }
}

export async function releaseAllLanes(db: Sql): Promise<void> {
  await db
    .updateTable('lanes')
    .set({ leased_until: new Date(0) })
    .execute();
}

/** For work that is simply done again if a crash undoes its commit. */
export async function skipSync(trx: Sql): Promise<void> {
  await sql`set local synchronous_commit = off`.execute(trx);
}

/**
 * The condition for some traces of one lane. Naming the lane keeps the statement on one Citus shard. The subquery hides
 * how many there are: told of hundreds, the planner reads the whole of a table that has outgrown its statistics.
 */
export function ofTraces(lane: number, traceIds: string[]): RawBuilder<boolean> {
  return sql<boolean>`lane = ${sql.lit(lane)} and ${withIds(traceIds)}`;
}

/** The same for traces of any lanes. */
export function ofAnyTraces(traceIds: string[]): RawBuilder<boolean> {
  const lane = laneOf(traceIds[0] ?? '');
  return traceIds.every((traceId) => laneOf(traceId) === lane) ? ofTraces(lane, traceIds) : withIds(traceIds);
}

function withIds(traceIds: string[]): RawBuilder<boolean> {
  return sql<boolean>`trace_id = any((select ${sql.lit(`{${traceIds}}`)}::uuid[])::uuid[])`;
}
