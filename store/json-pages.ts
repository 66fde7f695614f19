import { type RawBuilder, sql } from 'kysely';
import type { Sql } from './schema.ts';

const PAGE_BYTES = 4 * 2 ** 20;

/** `cursor` is the position to go on from, or null on the last page. */
export type Page<T> = { items: T[]; cursor: number | null };
export type PageQuery = { limit: number; cursor?: number };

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

/** The items of every page. No connection is held in between, so a slow reader keeps nobody waiting. */
export async function* allPages<T>(read: (query: PageQuery) => Promise<Page<T>>): AsyncGenerator<T, void> {
  for (let cursor: number | null = 0; cursor !== null; ) {
    const page: Page<T> = await read({ limit: 1000, cursor });
    for (const item of page.items) yield item;
    cursor = page.cursor;
  }
}

/** Items with their JSON, in batches that one short transaction can write. */
export async function* jsonBatches<T>(
  items: AsyncIterable<T> | Iterable<T>,
): AsyncGenerator<{ item: T; body: string }[]> {
  let [batch, size]: [{ item: T; body: string }[], number] = [[], 0];
  for await (const item of items) {
    const body = JSON.stringify(item);
    size += body.length;
    if (batch.push({ item, body }) < 1000 && size < PAGE_BYTES) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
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
