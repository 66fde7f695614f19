import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { assembleTrace, TooManyRecords } from '../../otlp/assemble.ts';
import {
  bufferFor,
  type FragmentQuery,
  readArrivals,
  readFragments,
  type StoredFragment,
} from '../../store/queue/fragments.ts';
import { laneOf } from '../../store/queue/lanes.ts';
import { readTombstones } from '../../store/removal/tombstones.ts';
import type { Sql } from '../../store/schema.ts';
import type { StoredTrace } from '../../store/traces/trace-reads.ts';
import { reconstructExtracted } from '../extractors/apply.ts';
import { CHUNK_BYTES, chunkBySize, MAX_TRACE_BYTES, MAX_TRACE_RECORDS } from './trace-chunks.ts';

export type LoadedTrace = {
  stored: StoredTrace;
  fragments: StoredFragment[];
  trace: Trace;
  reconstruction: Reconstruction;
};

/**
 * Rebuilds settled traces' cases from their fragments, in their order and in bounded memory. It runs no user code.
 * Traces that could not be processed are left out.
 */
export async function* loadTraces(db: Sql, traces: StoredTrace[]): AsyncGenerator<LoadedTrace> {
  const chunks = readChunks(db, traces);
  let next = chunks.next();
  for (let read = await next; !read.done; read = await next) {
    const { chunk, fragments, isHuge } = read.value;
    // The database reads the next chunk while this one is decoded. A failure is met when its turn comes, if it does.
    if (!isHuge) {
      next = chunks.next();
      next.catch(() => {});
    }
    for (const stored of chunk) {
      // Later arrivals belong to the next revision, which the stored scores know nothing of.
      const settled = fragments.get(idOf(stored))?.filter(({ arrivedAt }) => arrivedAt <= stored.lastArrivedAt);
      // It has been deleted since its summary was read.
      if (!settled) continue;
      const trace = assembleTrace(idOf(stored), settled);
      yield { stored, fragments: settled, trace, reconstruction: reconstructExtracted(trace, stored.extracted) };
    }
    if (isHuge) next = chunks.next();
  }
}

type Chunk = { chunk: StoredTrace[]; fragments: Map<string, StoredFragment[]>; isHuge: boolean };

const TRACES_AT_ONCE = 1000;

async function* readChunks(db: Sql, traces: StoredTrace[]): AsyncGenerator<Chunk, void> {
  const processed = traces.filter(({ summary }) => summary.failure === null);
  for (let at = 0; at < processed.length; at += TRACES_AT_ONCE) {
    const group = processed.slice(at, at + TRACES_AT_ONCE);
    const arrivals = await readArrivals(db, queryFor(group));
    const sizeOf = (stored: StoredTrace): number => arrivals.get(idOf(stored))?.bytes ?? 0;
    for (const chunk of chunkBySize(group, sizeOf)) {
      const buffer = bufferFor(chunk.map((stored) => arrivals.get(idOf(stored))));
      const isHuge = chunk.some((stored) => sizeOf(stored) > CHUNK_BYTES);
      yield { chunk, isHuge, fragments: await readFragments(db, queryFor(chunk), buffer) };
    }
  }
}

/** All that has arrived of a trace, whether it has settled or not. Undefined if that is nothing, too much or deleted. */
export async function loadArrived(db: Sql, traceId: string): Promise<Trace | undefined> {
  const query = { traceIds: [traceId] };
  if ((await readTombstones(db, laneOf(traceId), query.traceIds)).size > 0) return undefined;
  const arrivals = (await readArrivals(db, query)).get(traceId);
  if (!arrivals || arrivals.bytes > MAX_TRACE_BYTES) return undefined;
  const fragments = await readFragments(db, { ...query, since: arrivals.first }, bufferFor([arrivals]));
  try {
    return assembleTrace(traceId, fragments.get(traceId) ?? [], MAX_TRACE_RECORDS);
  } catch (error) {
    if (error instanceof TooManyRecords) return undefined;
    throw error;
  }
}

/** The size of a trace as it arrived. */
export function bytesOf({ fragments }: Pick<LoadedTrace, 'fragments'>): number {
  return fragments.reduce((sum, { body }) => sum + body.length, 0);
}

function idOf({ summary }: StoredTrace): string {
  return summary.traceId;
}

function queryFor(traces: StoredTrace[]): FragmentQuery {
  return {
    traceIds: traces.map(idOf),
    since: new Date(Math.min(...traces.map(({ firstArrivedAt }) => firstArrivedAt.getTime()))),
    until: new Date(Math.max(...traces.map(({ lastArrivedAt }) => lastArrivedAt.getTime()))),
  };
}
