import { type RawBuilder, sql } from 'kysely';
import { changeSchema } from '../connection/migrate.ts';
import type { Sql } from '../schema.ts';

// `fragments` has a partition for each day of arrival in UTC, which is written as YYYY-MM-DD.

/** Makes the partitions for today and tomorrow, by the database's clock. */
export async function ensurePartitions(db: Sql): Promise<void> {
  const { rows } = await sql<{ day: string }>`
    select to_char((now() at time zone 'UTC')::date + ahead, 'YYYY-MM-DD') as day
    from generate_series(0, 1) ahead`.execute(db);
  const existing = await listPartitions(db);
  for (const { day } of rows) {
    if (!existing.includes(day)) await alterBriefly(db, '2s', (trx) => createPartition(trx, day));
  }
}

export async function listPartitions(db: Sql): Promise<string[]> {
  const { rows } = await sql<{ day: string }>`
    select to_char(right(relname, 8)::date, 'YYYY-MM-DD') as day from pg_inherits join pg_class on oid = inhrelid
    where inhparent = 'fragments'::regclass order by day`.execute(db);
  return rows.map(({ day }) => day);
}

export async function createPartition(trx: Sql, day: string): Promise<void> {
  const start = sql`${sql.lit(`${day} 00:00+00`)}::timestamptz`;
  await sql`create table if not exists ${tableOf(day)} partition of fragments
    for values from (${start}) to (${start} + interval '24 hours')`.execute(trx);
}

/** Gives the day's files back to the operating system. Fails, and changes nothing, while a long query reads fragments. */
export function dropPartition(db: Sql, day: string): Promise<void> {
  return alterBriefly(db, '200ms', (trx) => sql`drop table if exists ${tableOf(day)}`.execute(trx));
}

/** Ingest queues up behind such a change while it waits for readers, so it gives up early and is tried again. */
function alterBriefly(db: Sql, patience: string, alter: (trx: Sql) => Promise<unknown>): Promise<void> {
  return changeSchema(db, async (trx) => {
    await sql`set local lock_timeout = ${sql.lit(patience)}`.execute(trx);
    await alter(trx);
  });
}

function tableOf(day: string): RawBuilder<unknown> {
  return sql.id(`fragments_${day.replaceAll('-', '')}`);
}
