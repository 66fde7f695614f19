import { hash } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import { PAGE_BYTES, type Page, type PageQuery } from '../../model/pages.ts';
import type { Sql } from '../schema.ts';

/** A page of a table with the columns `position`, `bytes` and `body`, which is JSON. Large rows make it shorter. */
export async function readPage<T>(
  db: Sql,
  table: string,
  where: RawBuilder<boolean>,
  { limit, cursor = 0 }: PageQuery,
): Promise<Page<T>> {
  const { rows } = await sql<{ position: number; body: string | null }>`
    select position, case when sum(bytes) over (order by position) - bytes < ${PAGE_BYTES} then body end as body
    from (
      select position, bytes, body from ${sql.table(table)}
      where ${where} and position >= ${cursor} order by position limit ${limit + 1}
    ) page order by position`.execute(db);
  const items = rows.slice(0, limit).flatMap(({ body }) => (body === null ? [] : [JSON.parse(body) as T]));
  return { items, cursor: rows[items.length]?.position ?? null };
}

/** Deletes rows a range of positions at a time. `run` gives each statement its connection or transaction. */
export async function deleteInBatches(
  run: (step: (db: Sql) => Promise<void>) => Promise<void>,
  table: string,
  where: RawBuilder<unknown>,
): Promise<void> {
  const rows = sql`${sql.table(table)} where ${where}`;
  for (let more = true; more; ) {
    await run(async (db) => {
      const { numAffectedRows } = await sql`
        delete from ${rows} and position > (select max(position) from ${rows}) - 5000`.execute(db);
      more = Boolean(numAffectedRows);
    });
  }
}

/** What a case is found by, since its id may be too long for an index. */
export function hashOf(id: string): string {
  return hash('sha256', id).slice(0, 32);
}
