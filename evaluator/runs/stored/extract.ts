import type { Filter } from '../../../model/filter.ts';
import { groupByLane } from '../../../store/lanes.ts';
import type { Sql } from '../../../store/schema.ts';
import { findTraces, getTraces, type StoredTrace } from '../../../store/trace-reads.ts';
import { sampleTraceIds } from '../../../store/trace-samples.ts';
import { type LoadedTrace, loadTraces } from '../../online/load-traces.ts';

/** Traces by their ids, or a filter's: all, the newest `limit`, or with a `seed` a sample of that size. */
export type Selection = { traceIds: string[] } | { filter: Filter; limit?: number; seed?: string };

export type Extracted = LoadedTrace & { historyFromSession: boolean };

type Pager = (size: number) => Promise<StoredTrace[] | undefined>;

const PAGE = { first: 32, largest: 1000, characters: 8 * 2 ** 20 };

/**
 * Streams what `pick` makes of each selected trace, newest first or in the order of the ids. A page is held until all of it is in order, so
 * each page is sized by what the last one weighed.
 */
export async function* extract<T>(db: Sql, selection: Selection, pick: (loaded: Extracted) => T): AsyncGenerator<T> {
  const nextPage = await pagerOf(db, selection);
  let size = PAGE.first;
  for (let page = await nextPage(size); page; page = await nextPage(size)) {
    const picked = new Map<StoredTrace, T>();
    let characters = 1;
    for await (const loaded of loadTraces(db, page)) {
      picked.set(loaded.stored, pick({ ...loaded, historyFromSession: false }));
      characters += JSON.stringify(picked.get(loaded.stored)).length;
    }
    for (const stored of page) if (picked.has(stored)) yield picked.get(stored) as T;
    size = Math.min(PAGE.largest, size * 4, Math.ceil((size * PAGE.characters) / characters));
  }
}

async function pagerOf(db: Sql, selection: Selection): Promise<Pager> {
  if ('traceIds' in selection) return idPager(db, selection.traceIds);
  const { filter, limit, seed } = selection;
  if (seed !== undefined && limit !== undefined) return idPager(db, await sampleTraceIds(db, filter, limit, seed));
  let left = limit ?? Number.POSITIVE_INFINITY;
  let cursor: string | null | undefined;
  return async (size) => {
    if (cursor === null || left === 0) return undefined;
    const page = await findTraces(db, filter, Math.min(size, left), cursor);
    cursor = page.cursor;
    left -= page.traces.length;
    return page.traces;
  };
}

function idPager(db: Sql, traceIds: string[]): Pager {
  let at = 0;
  return async (size) => {
    const ids = traceIds.slice(at, at + size);
    at += size;
    const found = new Map<string, StoredTrace>();
    for (const [lane, group] of groupByLane(ids, (id) => id)) {
      for (const stored of await getTraces(db, lane, group)) found.set(stored.summary.traceId, stored);
    }
    return ids.length > 0 ? ids.flatMap((id) => found.get(id) ?? []) : undefined;
  };
}
