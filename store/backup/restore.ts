import { sql } from 'kysely';
import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';
import { listTables } from '../connection/catalog.ts';
import { connect } from '../connection/connect.ts';
import { runCopies } from '../connection/copy.ts';
import { type DatabaseLocation, type Engine, postgresAt } from '../connection/database.ts';
import { applyMigrations, changeSchema, completeSchema, refuseNewer } from '../connection/migrate.ts';
import { createEmbedded } from '../embedded/snapshot.ts';
import { createPartition } from '../queue/partitions.ts';
import type { Sql } from '../schema.ts';
import type { Backup } from './file.ts';

/** Puts a backup into a place that has no tracegrade database yet, and brings its schema up to date. All or nothing. */
export async function restoreBackup(backup: Backup, location: DatabaseLocation): Promise<void> {
  refuseNewer(backup.manifest.migrations, 'the backup');
  const fill = async (engine: Engine): Promise<void> => {
    const db = connect(engine.address(), { size: 1 });
    try {
      await changeSchema(db, (trx) => load(trx, backup));
    } catch (error) {
      throw error instanceof UserError ? error : new UserError(`nothing was restored: ${messageOf(error)}`);
    } finally {
      await db.destroy();
    }
  };
  await ('url' in location ? fill(postgresAt(location.url)) : createEmbedded(location.folder, fill));
}

async function load(trx: Sql, { manifest, rowsOf }: Backup): Promise<void> {
  if ((await listTables(trx)).length > 0) {
    throw new UserError('the database is not empty: tracegrade has used it. Restore into a new one.', 409);
  }
  await applyMigrations(trx, manifest.migrations);
  for (const day of manifest.partitions) await createPartition(trx, day);
  const tables = await listTables(trx);
  const names = tables.map(({ name }) => name);
  if (manifest.tables.length !== tables.length) throw new UserError("the backup's tables do not match its migrations");

  await withoutForeignKeys(trx, names, async () => {
    for (const { name, columns } of manifest.tables) {
      if (!names.includes(name)) throw new UserError(`the backup has an unknown table, ${name}`);
      // A migration may have put rows there.
      await sql`delete from ${sql.id(name)}`.execute(trx);
      const target = sql`${sql.id(name)} (${sql.join(columns.map((column) => sql.id(column)))})`;
      const statement = sql`copy ${target} from stdin`.compile(trx).sql;
      for await (const data of rowsOf(name)) await runCopies(trx, [{ statement, data: [data] }]);
    }
  });
  for (const name of names) await advanceSequences(trx, name);
  await completeSchema(trx);
  for (const { name } of await listTables(trx)) await sql`analyze ${sql.id(name)}`.execute(trx);
}

/** Lets tables be filled in any order. The keys are checked as they are put back. */
async function withoutForeignKeys(trx: Sql, tables: string[], fill: () => Promise<void>): Promise<void> {
  const { rows: keys } = await sql<{ owner: string; name: string; definition: string }>`
    select conrelid::regclass::text as owner, conname as name, pg_get_constraintdef(oid) as definition
    from pg_constraint where contype = 'f' and conrelid::regclass::text = any(${tables})`.execute(trx);
  for (const { owner, name } of keys)
    await sql`alter table ${sql.id(owner)} drop constraint ${sql.id(name)}`.execute(trx);
  await fill();
  for (const { owner, name, definition } of keys) {
    await sql`alter table ${sql.id(owner)} add constraint ${sql.id(name)} ${sql.raw(definition)}`.execute(trx);
  }
}

async function advanceSequences(trx: Sql, table: string): Promise<void> {
  const { rows } = await sql<{ name: string; sequence: string | null }>`
    select attname as name, pg_get_serial_sequence(${table}, attname) as sequence
    from pg_attribute where attrelid = to_regclass(${table}) and attnum > 0 and not attisdropped`.execute(trx);
  for (const { name, sequence } of rows) {
    if (sequence) await sql`select setval(${sequence}, max(${sql.id(name)})) from ${sql.id(table)}`.execute(trx);
  }
}
