import { sql } from 'kysely';
import { MIGRATIONS } from '../../migrations/index.ts';
import { UserError } from '../../model/errors.ts';
import type { Sql } from '../schema.ts';
import { markingNewTables } from './catalog.ts';
import { distributeTables } from './citus.ts';

/** Keys of the advisory locks that let only one process at a time do a job. They last for a transaction. */
export const LOCKS = { schema: 0x74677201, fold: 0x74677202, deltas: 0x74677203 };

/** Applies the missing migrations, all or none. Several processes may do so at once. */
export function migrate(db: Sql): Promise<void> {
  // Kysely's Migrator makes its tables before it takes its lock, and first reads every table in the database.
  return changeSchema(db, completeSchema);
}

export function changeSchema(db: Sql, change: (trx: Sql) => Promise<void>): Promise<void> {
  return db.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(${LOCKS.schema})`.execute(trx);
    await change(trx);
  });
}

export async function completeSchema(trx: Sql): Promise<void> {
  await applyMigrations(trx, Object.keys(MIGRATIONS));
  await distributeTables(trx);
}

/** Applies those of the named migrations that are missing. */
export async function applyMigrations(trx: Sql, names: string[]): Promise<void> {
  await sql`create table if not exists tracegrade_migrations (name text primary key)`.execute(trx);
  const applied = await appliedMigrations(trx);
  refuseNewer(applied, 'the database');
  for (const [name, migration] of Object.entries(MIGRATIONS)) {
    if (applied.includes(name) || !names.includes(name)) continue;
    await markingNewTables(trx, () => migration.up(trx));
    await sql`insert into tracegrade_migrations values (${name})`.execute(trx);
  }
}

export async function appliedMigrations(db: Sql): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from tracegrade_migrations order by name`.execute(db);
  return rows.map(({ name }) => name);
}

export function refuseNewer(migrations: string[], what: string): void {
  const unknown = migrations.find((name) => !Object.hasOwn(MIGRATIONS, name));
  if (unknown) {
    throw new UserError(
      `${what} was written by a newer tracegrade (it has the migration ${unknown}). Upgrade this one.`,
    );
  }
}
