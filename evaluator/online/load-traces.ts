import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { assembleTrace, TooManyRecords } from '../../otlp/assemble.ts';
import { type FragmentQuery, readArrivals, readFragments, type StoredFragment } from '../../store/queue/fragments.ts';
import { groupByLane, laneOf } from '../../store/queue/lanes.ts';
import { readTombstones } from '../../store/removal/tombstones.ts';
import type { Sql } from '../../store/schema.ts';
import type { LoadableTrace, StoredTrace } from '../../store/traces/trace-reads.ts';
import { reconstructExtracted } from '../extractors/apply.ts';
import { chunkBySize, MAX_TRACE_BYTES, MAX_TRACE_RECORDS } from './trace-chunks.ts';

export type LoadedTrace<Stored = StoredTrace> = {
  stored: Stored;
  fragments: StoredFragment[];
  trace: Trace;
  reconstruction: Reconstruction;
};

/**
 * Rebuilds settled traces' cases from their fragments, in bounded memory and in no set order. It runs no user code.
 * Traces that could not be processed are left out.
 */
export async function* loadTraces<Stored extends LoadableTrace>(
  db: Sql,
  traces: Stored[],
): AsyncGenerator<LoadedTrace<Stored>> {
  const processed = traces.filter(({ summary }) => summary.failure === null);
  for (const [lane, group] of groupByLane(processed, idOf)) {
    const arrivals = group.length > 1 ? await readArrivals(db, queryFor(lane, group)) : undefined;
    for (const chunk of chunkBySize(group, (stored) => arrivals?.get(idOf(stored))?.bytes ?? 0)) {
      const fragments = await readFragments(db, queryFor(lane, chunk));
      for (const stored of chunk) {
        // Later arrivals belong to the next revision, which the stored scores know nothing of.
        const settled = fragments.get(idOf(stored))?.filter(({ arrivedAt }) => arrivedAt <= stored.lastArrivedAt);
        // It has been deleted since its summary was read.
        if (!settled) continue;
        const trace = assembleTrace(idOf(stored), settled);
        yield {
          stored,
          fragments: settled,
          trace,
          reconstruction: reconstructExtracted(trace, stored.extracted),
        };
      }
    }
  }
}

export function sizeOf({ fragments }: Pick<LoadedTrace, 'fragments'>): number {
  return fragments.reduce((bytes, { body }) => bytes + body.length, 0);
}

/** All that has arrived of a trace, whether it has settled or not. Undefined if that is nothing, too much or deleted. */
export async function loadArrived(db: Sql, traceId: string): Promise<Trace | undefined> {
  const query = { lane: laneOf(traceId), traceIds: [traceId] };
  if ((await readTombstones(db, query.lane, query.traceIds)).size > 0) return undefined;
  const arrivals = (await readArrivals(db, query)).get(traceId);
  if (!arrivals || arrivals.bytes > MAX_TRACE_BYTES) return undefined;
  const fragments = await readFragments(db, { ...query, since: arrivals.first });
  try {
    return assembleTrace(traceId, fragments.get(traceId) ?? [], MAX_TRACE_RECORDS);
  } catch (error) {
    if (error instanceof TooManyRecords) return undefined;
    throw error;
  }
}

function idOf({ summary }: LoadableTrace): string {
  return summary.traceId;
}

function queryFor(lane: number, traces: LoadableTrace[]): FragmentQuery {
  return {
    lane,
    traceIds: traces.map(idOf),
    since: new Date(Math.min(...traces.map(({ firstArrivedAt }) => firstArrivedAt.getTime()))),
    until: new Date(Math.max(...traces.map(({ lastArrivedAt }) => lastArrivedAt.getTime()))),
  };
}
