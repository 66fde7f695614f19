import { sql } from 'kysely';
import { LOCKS } from './migrate.ts';
import type { Sql } from './schema.ts';

/** Makes the partitions of `fragments` for today and tomorrow, in UTC by the database's clock. */
export async function ensurePartitions(db: Sql): Promise<void> {
  const { rows: missing } = await sql<{ name: string; first: string; next: string }>`
    select name, to_char(day, 'YYYY-MM-DD') as first, to_char(day + 1, 'YYYY-MM-DD') as next
    from generate_series(0, 1) ahead,
      lateral (select (now() at time zone 'UTC')::date + ahead as day) days,
      concat('fragments_', to_char(day, 'YYYYMMDD')) name
    where to_regclass(name) is null`.execute(db);
  for (const { name, first, next } of missing) {
    await db.transaction().execute(async (trx) => {
      await sql`select pg_advisory_xact_lock(${LOCKS.schema})`.execute(trx);
      // Ingest queues up behind this statement while it waits for readers, so it gives up early and is tried again.
      await sql`set local lock_timeout = '2s'`.execute(trx);
      await sql`create table if not exists ${sql.id(name)} partition of fragments
        for values from (${sql.lit(`${first} 00:00+00`)}) to (${sql.lit(`${next} 00:00+00`)})`.execute(trx);
    });
  }
}
