import type { Log } from '../../model/log.ts';
import { repeat } from '../../model/repeat.ts';
import { leaseLane } from '../../store/lanes.ts';
import { lanesWithWork } from '../../store/notes.ts';
import { foldDeltas } from '../../store/rollups.ts';
import type { Sql } from '../../store/schema.ts';
import { type SettleOptions, settleLane } from './settle-lane.ts';

/** Two lanes at a time, so that this thread derives one batch while the database writes another. */
const CONCURRENT_LANES = 2;

/** Settles and scores traces until `signal` aborts. Any number of evaluators may run on one database. */
export async function runEvaluator(db: Sql, options: SettleOptions, signal: AbortSignal, log: Log): Promise<void> {
  const settleDueLanes = async (): Promise<boolean> => {
    const lanes = (await lanesWithWork(db, options.times.quietMs)).values();
    const started = performance.now();
    const work = async (): Promise<void> => {
      for (const lane of lanes) {
        const lease = signal.aborted ? undefined : await leaseLane(db, lane);
        if (lease) await settleLane(db, lease, options);
      }
    };
    for (const outcome of await Promise.allSettled(Array.from({ length: CONCURRENT_LANES }, work))) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
    // After a quick round, a pause lets work gather into larger and cheaper batches.
    return performance.now() - started > 400;
  };
  await Promise.all([
    repeat({ name: 'settling traces', everyMs: 120, signal, log }, settleDueLanes),
    repeat({ name: 'folding statistics', everyMs: 3000, signal, log }, () => foldDeltas(db)),
  ]);
}
