import { setTimeout as sleep } from 'node:timers/promises';
import type { Trace } from '../../model/span.ts';
import { assembleTrace } from '../../otlp/assemble.ts';
import { readArrivals, readFragments, type StoredFragment } from '../../store/queue/fragments.ts';
import { groupByLane } from '../../store/queue/lanes.ts';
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
  let bytes = 0;
  const lookIn = async ([lane, ids]: [number, string[]]): Promise<void> => {
    const quiet: string[] = [];
    for (const [id, arrivals] of await readArrivals(db, { lane, traceIds: ids })) {
      if (arrivals.hasTop && counts.get(id) === arrivals.count && bytes + arrivals.bytes <= MAX_TRACE_BYTES) {
        bytes += arrivals.bytes;
        quiet.push(id);
      }
      counts.set(id, arrivals.count);
    }
    if (quiet.length === 0) return;
    for (const [id, fragments] of await readFragments(db, { lane, traceIds: quiet })) {
      const trace = assembleTrace(id, fragments);
      if (hasArrived(trace)) found.push({ trace, fragments });
    }
  };
  for (let round = 0; round < ROUNDS && found.length === 0 && !signal.aborted; round++) {
    if (round > 0) await sleep(QUIET_MS);
    // Together, since on a busy embedded database each query in a row would wait for another batch.
    await Promise.all([...groupByLane(traceIds, (id) => id)].map(lookIn));
  }
  return found;
}
