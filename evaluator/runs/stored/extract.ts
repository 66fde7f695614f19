import type { Filter } from '../../../model/filter.ts';
import type { Sql } from '../../../store/schema.ts';
import { findTraces, getTraces, type StoredTrace } from '../../../store/traces/trace-reads.ts';
import { sampleTraceIds } from '../../../store/traces/trace-samples.ts';
import { bytesOf, type LoadedTrace, loadTraces } from '../../online/load-traces.ts';
import { SessionHistories } from '../../online/session-history.ts';
import { CHUNK_BYTES, FIRST_PAGE_SIZE, nextPageSize } from '../../online/trace-chunks.ts';

/** Traces by their ids, or a filter's: all, the newest `limit`, or with a `seed` a sample of that size. */
export type Selection = { traceIds: string[] } | { filter: Filter; limit?: number; seed?: string };

export type Extracted = Omit<LoadedTrace, 'trace'> & { historyFromSession: boolean };

type Pager = (size: number) => Promise<StoredTrace[] | undefined>;

type Page = { traces: Omit<LoadedTrace, 'trace'>[]; bytes: number };

/**
 * Streams the selected traces, newest first or in the order of the ids. With `history`, one that recorded none gets its
 * session's. A page is held whole, so each is sized by what the last one weighed.
 */
export async function* extract(db: Sql, selection: Selection, { history = true } = {}): AsyncGenerator<Extracted> {
  const nextPage = await pagerOf(db, selection);
  const histories = new SessionHistories(db);
  let size = FIRST_PAGE_SIZE;
  for (let page = await loadPage(db, await nextPage(size)); page; ) {
    const { traces, bytes } = page;
    const cases = history ? await histories.addTo(traces) : [];
    size = nextPageSize(size, bytes + histories.addedBytes);
    const loadNext = async (): Promise<Page | undefined> => loadPage(db, await nextPage(size));
    // The database reads on while this page is written out. A failure is met when its turn comes, if it does.
    const next = bytes < 2 * CHUNK_BYTES ? loadNext() : undefined;
    next?.catch(() => {});
    for (const [at, { stored, fragments, reconstruction }] of traces.entries()) {
      const evalCase = cases[at] ?? reconstruction.evalCase;
      const historyFromSession = evalCase !== reconstruction.evalCase;
      yield { stored, fragments, reconstruction: { ...reconstruction, evalCase }, historyFromSession };
    }
    page = await (next ?? loadNext());
  }
}

async function loadPage(db: Sql, stored: StoredTrace[] | undefined): Promise<Page | undefined> {
  if (!stored) return undefined;
  const page: Page = { traces: [], bytes: 0 };
  for await (const { trace: _trace, ...loaded } of loadTraces(db, stored)) {
    page.traces.push(loaded);
    page.bytes += bytesOf(loaded);
  }
  return page;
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
    return ids.length > 0 ? getTraces(db, ids) : undefined;
  };
}
