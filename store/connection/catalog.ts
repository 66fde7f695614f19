import { sql } from 'kysely';
import type { Sql } from '../schema.ts';

// The database may also hold someone else's tables. Ours carry a comment, so that no list of them has to be kept.
const MARK = 'tracegrade';

export type Table = { name: string; columns: string[]; types: string[] };

const TABLES = sql`pg_class c
  where relnamespace = (select oid from pg_namespace where nspname = current_schema())
    and relkind in ('r', 'p') and not relispartition`;

/** Runs `create`, and marks the tables that it has made as ours. */
export async function markingNewTables(trx: Sql, create: () => Promise<void>): Promise<void> {
  const all = sql<{ name: string }>`select relname as name from ${TABLES}`;
  const before = new Set((await all.execute(trx)).rows.map(({ name }) => name));
  await create();
  for (const { name } of (await all.execute(trx)).rows) {
    if (!before.has(name)) await sql`comment on table ${sql.id(name)} is ${sql.lit(MARK)}`.execute(trx);
  }
}

/** The tables that migrations have made, oldest first, with the columns that can be written. */
export async function listTables(db: Sql): Promise<Table[]> {
  const ofColumns = sql`
    from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = '' order by attnum`;
  const { rows } = await sql<Table>`
    select relname as name, array(select attname::text ${ofColumns}) as columns,
      array(select atttypid::regtype::text ${ofColumns}) as types
    from ${TABLES} and obj_description(c.oid, 'pg_class') = ${MARK} order by c.oid`.execute(db);
  return rows;
}
