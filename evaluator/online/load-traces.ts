import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { assembleTrace, TooManyRecords } from '../../otlp/assemble.ts';
import { Output } from '../../store/connection/copy-format.ts';
import { type FragmentQuery, readArrivals, readFragments, type StoredFragment } from '../../store/queue/fragments.ts';
import { groupByLane, laneOf } from '../../store/queue/lanes.ts';
import { readTombstones } from '../../store/removal/tombstones.ts';
import type { Sql } from '../../store/schema.ts';
import type { LoadableTrace, StoredTrace } from '../../store/traces/trace-reads.ts';
import { reconstructExtracted } from '../extractors/apply.ts';
import { CHUNK_BYTES, chunkBySize, MAX_TRACE_BYTES, MAX_TRACE_RECORDS } from './trace-chunks.ts';

/** Room for what `COPY` puts around a chunk's fragments. */
const FRAMING_BYTES = 2 ** 14;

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
  const lanes = await Promise.all(
    Array.from(groupByLane(processed, idOf), ([lane, group]) => chunksOf(db, lane, group)),
  );
  const chunks = lanes.flat();
  const read = (at: number): Promise<Map<string, StoredFragment[]>> | undefined => {
    const chunk = chunks[at];
    const reading =
      chunk && readFragments(db, queryFor(chunk.lane, chunk.traces), new Output(chunk.bytes + FRAMING_BYTES));
    // A failure is met when the chunk's turn comes, if it does.
    reading?.catch(() => {});
    return reading;
  };
  let next = read(0);
  for (const [at, chunk] of chunks.entries()) {
    const fragments = await next;
    // The database reads the next chunk while this one is decoded, unless that would hold two huge traces at once.
    const readsAhead = chunk.bytes <= CHUNK_BYTES;
    if (readsAhead) next = read(at + 1);
    for (const stored of chunk.traces) {
      // Later arrivals belong to the next revision, which the stored scores know nothing of.
      const settled = fragments?.get(idOf(stored))?.filter(({ arrivedAt }) => arrivedAt <= stored.lastArrivedAt);
      // It has been deleted since its summary was read.
      if (!settled) continue;
      const trace = assembleTrace(idOf(stored), settled);
      yield { stored, fragments: settled, trace, reconstruction: reconstructExtracted(trace, stored.extracted) };
    }
    if (!readsAhead) next = read(at + 1);
  }
}

async function chunksOf<Stored extends LoadableTrace>(
  db: Sql,
  lane: number,
  group: Stored[],
): Promise<{ lane: number; traces: Stored[]; bytes: number }[]> {
  const arrivals = await readArrivals(db, queryFor(lane, group));
  const bytesOf = (stored: Stored): number => arrivals.get(idOf(stored))?.bytes ?? 0;
  return chunkBySize(group, bytesOf).map((traces) => ({
    lane,
    traces,
    bytes: traces.reduce((sum, stored) => sum + bytesOf(stored), 0),
  }));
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
