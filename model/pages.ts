/** About the most JSON that one query, transaction or request carries. */
export const PAGE_BYTES = 4 * 2 ** 20;
export const PAGE_ITEMS = 1000;

/** `cursor` is the position to go on from, or null on the last page. */
export type Page<T> = { items: T[]; cursor: number | null };
export type PageQuery = { limit: number; cursor?: number };

/** The items of every page. No connection is held in between, so a slow reader keeps nobody waiting. */
export async function* allPages<T>(read: (query: PageQuery) => Promise<Page<T>>): AsyncGenerator<T, void> {
  for (let cursor: number | null = 0; cursor !== null; ) {
    const page: Page<T> = await read({ limit: PAGE_ITEMS, cursor });
    for (const item of page.items) yield item;
    cursor = page.cursor;
  }
}

/** Items with their JSON, a page at a time. */
export async function* jsonBatches<T>(
  items: AsyncIterable<T> | Iterable<T>,
): AsyncGenerator<{ item: T; body: string }[]> {
  let [batch, size]: [{ item: T; body: string }[], number] = [[], 0];
  for await (const item of items) {
    const body = JSON.stringify(item);
    size += body.length;
    if (batch.push({ item, body }) < PAGE_ITEMS && size < PAGE_BYTES) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
