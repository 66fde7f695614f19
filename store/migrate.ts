import { sql } from 'kysely';
import { MIGRATIONS } from '../migrations/index.ts';
import { UserError } from '../model/errors.ts';
import type { Sql } from './schema.ts';

/** Keys of the advisory locks that let only one process at a time do a job. They last for a transaction. */
export const LOCKS = { schema: 0x74677201, fold: 0x74677202 };

/** Applies the missing migrations, all or none. Several processes may do so at once. */
export async function migrate(db: Sql): Promise<void> {
  // Kysely's Migrator makes its tables before it takes its lock, and first reads every table in the database.
  await db.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(${LOCKS.schema})`.execute(trx);
    await sql`create table if not exists tracegrade_migrations (name text primary key)`.execute(trx);
    const { rows } = await sql<{ name: string }>`select name from tracegrade_migrations`.execute(trx);
    const unknown = rows.find(({ name }) => !Object.hasOwn(MIGRATIONS, name));
    if (unknown) {
      throw new UserError(
        `the database was written by a newer tracegrade (it has the migration ${unknown.name}). Upgrade this one.`,
      );
    }
    for (const [name, migration] of Object.entries(MIGRATIONS)) {
      if (rows.some((row) => row.name === name)) continue;
      await migration.up(trx);
      await sql`insert into tracegrade_migrations values (${name})`.execute(trx);
    }
  });
}
