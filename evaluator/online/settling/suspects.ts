// A trace may use up the evaluator's memory, and would then do so again each time that its lane is leased. So a risky
// trace is noted in the lane's row while it is derived, and the note outlives a death of the thread or the process.
import { newTurns } from '../../../model/turns.ts';
import { type Lease, setSuspects } from '../../../store/queue/lanes.ts';
import type { Sql } from '../../../store/schema.ts';
import { CHUNK_BYTES } from '../trace-chunks.ts';
import { type Derivation, unprocessable } from './derive.ts';
import type { ReadyTrace } from './plan-batch.ts';

/** One death may be a coincidence. */
const DEATHS = 2;

/** Suspects take turns across lanes, so that none is blamed for another, and no two large ones are in memory. */
const inTurn = newTurns();

export function isSuspect({ arrivals }: ReadyTrace, lease: Lease): boolean {
  return arrivals.bytes > CHUNK_BYTES || lease.unfinished >= DEATHS;
}

export async function deriveSuspect(
  db: Sql,
  lease: Lease,
  ready: ReadyTrace,
  derive: () => Promise<Derivation[]>,
): Promise<Derivation[]> {
  if (lease.suspects.filter((traceId) => traceId === ready.traceId).length >= DEATHS) {
    return [unprocessable(ready, [], 'the evaluator died twice while working on it, most likely out of memory')];
  }
  return inTurn(async () => {
    await setSuspects(db, lease, [...lease.suspects, ready.traceId]);
    return derive().finally(() => setSuspects(db, lease, lease.suspects));
  });
}
