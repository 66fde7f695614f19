import { type Repetition, repeat } from '../../../model/repeat.ts';
import { messageOf } from '../../../model/text.ts';
import { type Lease, leaseLane } from '../../../store/queue/lanes.ts';
import { lanesWithWork } from '../../../store/queue/notes.ts';
import type { Evaluation } from '../evaluation.ts';
import { settleLane } from './settle-lane.ts';

/** This thread derives one batch while the database reads a second and writes a third. */
const CONCURRENT_LANES = 3;

/** Serves the lanes that have work, the longest unserved first, until `signal` aborts. */
export async function settleLanes(
  evaluation: Evaluation,
  { signal, log }: Pick<Repetition, 'signal' | 'log'>,
): Promise<void> {
  const { db, settings } = evaluation;
  const running = new Set<Promise<unknown>>();
  /** Why each lane's last batch failed, so that a lasting fault is logged once. Its lease runs out, and it is tried again. */
  const faults = new Map<number, string>();
  const settle = async (lease: Lease): Promise<void> => {
    try {
      await settleLane(evaluation, lease);
      faults.delete(lease.lane);
    } catch (error) {
      const reason = messageOf(error);
      if (![...faults.values()].includes(reason)) log.error({ reason }, 'settling traces failed; trying again');
      faults.set(lease.lane, reason);
    }
  };
  await repeat({ name: 'settling traces', everyMs: 100, signal, log }, async () => {
    const due = await lanesWithWork(db, settings.timing);
    for (const lane of due) {
      if (running.size >= CONCURRENT_LANES) await Promise.race(running);
      const lease = signal.aborted ? undefined : await leaseLane(db, lane);
      if (!lease) continue;
      const batch: Promise<unknown> = settle(lease).finally(() => running.delete(batch));
      running.add(batch);
    }
    return due.length > 0;
  });
  await Promise.all(running);
}
