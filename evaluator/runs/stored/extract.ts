import type { Filter } from '../../../model/filter.ts';
import { groupByLane } from '../../../store/queue/lanes.ts';
import type { Sql } from '../../../store/schema.ts';
import { findTraces, getTraces, type StoredTrace } from '../../../store/traces/trace-reads.ts';
import { sampleTraceIds } from '../../../store/traces/trace-samples.ts';
import { type LoadedTrace, loadTraces } from '../../online/load-traces.ts';
import { loadTurns, type Turn, withSessionHistory } from '../../online/session-history.ts';

/** Traces by their ids, or a filter's: all, the newest `limit`, or with a `seed` a sample of that size. */
export type Selection = { traceIds: string[] } | { filter: Filter; limit?: number; seed?: string };

export type Extracted = Omit<LoadedTrace, 'trace'> & { historyFromSession: boolean };

type Pager = (size: number) => Promise<StoredTrace[] | undefined>;

const PAGE = { first: 16, largest: 1000, bytes: 8 * 2 ** 20 };
const HISTORIES_AT_ONCE = 4;

/**
 * Streams the selected traces, newest first or in the order of the ids, each with its session's history if it recorded
 * none. A page is held until all of it is in order, so each is sized by what the last one weighed.
 */
export async function* extract(db: Sql, selection: Selection): AsyncGenerator<Extracted> {
  const nextPage = await pagerOf(db, selection);
  let size = PAGE.first;
  for (let page = await nextPage(size); page; page = await nextPage(size)) {
    const byId = new Map<string, Omit<LoadedTrace, 'trace'>>();
    let bytes = 1;
    for await (const { trace, ...loaded } of loadTraces(db, page)) {
      byId.set(trace.traceId, loaded);
      for (const { body } of loaded.fragments) bytes += body.length;
    }
    const inOrder = page.flatMap(({ summary }) => byId.get(summary.traceId) ?? []);
    const load = turnsKnowing(
      inOrder.map(({ stored, reconstruction }) => ({ stored, evalCase: reconstruction.evalCase })),
    );
    for (let at = 0; at < inOrder.length; at += HISTORIES_AT_ONCE) {
      const some = inOrder.slice(at, at + HISTORIES_AT_ONCE).map(async ({ reconstruction, ...loaded }) => {
        const evalCase = await withSessionHistory(db, loaded.stored.summary, reconstruction.evalCase, load);
        const historyFromSession = evalCase !== reconstruction.evalCase;
        return { ...loaded, reconstruction: { ...reconstruction, evalCase }, historyFromSession };
      });
      yield* await Promise.all(some);
    }
    size = Math.min(PAGE.largest, size * 4, Math.ceil((size * PAGE.bytes) / bytes));
  }
}

/** Like `loadTurns`, for traces that come newest first. A session's turns are mostly on one page, and so known already. */
function turnsKnowing(turns: Turn[]): typeof loadTurns {
  const known = new Map(turns.map((turn) => [turn.stored.summary.traceId, turn]));
  return async (db, traces) => {
    const unknown = traces.filter(({ summary }) => !known.has(summary.traceId));
    for (const turn of await loadTurns(db, unknown)) known.set(turn.stored.summary.traceId, turn);
    return traces.flatMap(({ summary }) => known.get(summary.traceId) ?? []).reverse();
  };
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
