import { sql } from 'kysely';
import type { Sql } from '../schema.ts';
import { listTables } from './catalog.ts';

/** Citus hashes the lane. This many shards split the 16 lanes evenly between two workers; its default gives 11 and 5. */
const SHARDS = 13;

const known = new WeakMap<Sql, boolean>();

export async function hasCitus(db: Sql): Promise<boolean> {
  const has =
    known.get(db) ?? (await sql`select from pg_extension where extname = 'citus'`.execute(db)).rows.length > 0;
  known.set(db, has);
  return has;
}

/** On Citus, spreads each table that has a lane over the workers, so that all rows of a lane lie together. */
export async function distributeTables(trx: Sql): Promise<void> {
  if (!(await hasCitus(trx))) return;
  const { rows } = await sql<{ name: string }>`select logicalrelid::text as name from pg_dist_partition`.execute(trx);
  const local = (await listTables(trx)).filter(
    ({ name, columns }) => columns.includes('lane') && !rows.some((row) => row.name === name),
  );
  if (local.some(({ name }) => name === 'lanes')) {
    await sql`select create_distributed_table('lanes', 'lane', shard_count => ${sql.lit(SHARDS)})`.execute(trx);
  }
  for (const { name } of local.filter(({ name }) => name !== 'lanes')) {
    await sql`select create_distributed_table(${sql.lit(name)}, 'lane', colocate_with => 'lanes')`.execute(trx);
  }
}
