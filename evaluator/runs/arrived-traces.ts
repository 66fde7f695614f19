import { setTimeout as sleep } from 'node:timers/promises';
import type { Trace } from '../../model/span.ts';
import { assembleTrace } from '../../otlp/assemble.ts';
import {
  type Arrivals,
  bufferFor,
  readArrivals,
  readFragments,
  type StoredFragment,
} from '../../store/queue/fragments.ts';
import type { Sql } from '../../store/schema.ts';
import { MAX_TRACE_BYTES } from '../online/trace-chunks.ts';
import { hasArrived, QUIET_MS } from '../targets/traced-case.ts';

type Arrived = { trace: Trace; fragments: StoredFragment[] };

const ROUNDS = 10;

/**
 * Those traces whose top span has arrived and to which nothing was added for a moment, as soon as there are any. It
 * gives up after about a second. What it gives is bounded in size, so ask again for the rest.
 */
export async function awaitTraces(db: Sql, traceIds: string[], signal: AbortSignal): Promise<Arrived[]> {
  const counts = new Map<string, number>();
  const found: Arrived[] = [];
  for (let round = 0; round < ROUNDS && found.length === 0 && !signal.aborted; round++) {
    if (round > 0) await sleep(QUIET_MS);
    const quiet = new Map<string, Arrivals>();
    let bytes = 0;
    for (const [id, arrivals] of await readArrivals(db, { traceIds })) {
      if (arrivals.hasTop && counts.get(id) === arrivals.count && bytes + arrivals.bytes <= MAX_TRACE_BYTES) {
        bytes += arrivals.bytes;
        quiet.set(id, arrivals);
      }
      counts.set(id, arrivals.count);
    }
    if (quiet.size === 0) continue;
    const buffer = bufferFor([...quiet.values()]);
    for (const [id, fragments] of await readFragments(db, { traceIds: [...quiet.keys()] }, buffer)) {
      const trace = assembleTrace(id, fragments);
      if (hasArrived(trace)) found.push({ trace, fragments });
    }
  }
  return found;
}
