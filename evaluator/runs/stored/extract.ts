import type { EvalCase } from '../../../model/eval-case.ts';
import type { Filter } from '../../../model/filter.ts';
import type { Sql } from '../../../store/schema.ts';
import { findTraces, getTracesById, type StoredTrace } from '../../../store/traces/trace-reads.ts';
import { sampleTraceIds } from '../../../store/traces/trace-samples.ts';
import { type LoadedTrace, loadTraces } from '../../online/load-traces.ts';
import { SessionHistories } from '../../online/session-history.ts';

/** Traces by their ids, or a filter's: all, the newest `limit`, or with a `seed` a sample of that size. */
export type Selection = { traceIds: string[] } | { filter: Filter; limit?: number; seed?: string };

export type Extracted = Omit<LoadedTrace, 'trace'> & { historyFromSession: boolean };

type Pager = (size: number) => Promise<StoredTrace[] | undefined>;

const PAGE = { first: 16, largest: 1000, bytes: 8 * 2 ** 20 };

/**
 * Streams the selected traces, newest first or in the order of the ids, each with its session's history if it recorded
 * none. A page is held until all of it is in order, so each is sized by what the last one weighed.
 */
export async function* extract(db: Sql, selection: Selection): AsyncGenerator<Extracted> {
  const nextPage = await pagerOf(db, selection);
  const histories = new SessionHistories(db);
  let size = PAGE.first;
  for (let page = await nextPage(size); page; page = await nextPage(size)) {
    const byId = new Map<string, Omit<LoadedTrace, 'trace'>>();
    let bytes = 1;
    for await (const { trace, ...loaded } of loadTraces(db, page)) {
      byId.set(trace.traceId, loaded);
      for (const { body } of loaded.fragments) bytes += body.length;
    }
    const inOrder = page.flatMap(({ summary }) => byId.get(summary.traceId) ?? []);
    const cases = await histories.addTo(
      inOrder.map(({ stored, reconstruction }) => ({ summary: stored.summary, evalCase: reconstruction.evalCase })),
    );
    for (const [at, { stored, fragments, reconstruction }] of inOrder.entries()) {
      const evalCase = cases[at] as EvalCase;
      const historyFromSession = evalCase !== reconstruction.evalCase;
      yield { stored, fragments, reconstruction: { ...reconstruction, evalCase }, historyFromSession };
    }
    size = Math.min(PAGE.largest, size * 4, Math.ceil((size * PAGE.bytes) / (bytes + histories.addedBytes)));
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
    return ids.length > 0 ? getTracesById(db, ids) : undefined;
  };
}
