import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../model/log.ts';
import { repeat } from '../../model/repeat.ts';
import { leaseLane } from '../../store/queue/lanes.ts';
import { lanesWithWork } from '../../store/queue/notes.ts';
import { foldDeltas } from '../../store/statistics/rollups.ts';
import { checkAlerts } from './alerts/check-alerts.ts';
import { deliverNext } from './deliveries/deliver.ts';
import { scoreDestinations } from './deliveries/score-export.ts';
import { webhookDestinations } from './deliveries/webhooks.ts';
import type { Evaluation } from './evaluation.ts';
import { JobWorker } from './jobs/job-worker.ts';
import { settleLane } from './settling/settle-lane.ts';

/** Two lanes at a time, so that this thread derives one batch while the database writes another. */
const CONCURRENT_LANES = 2;

/** Settles and scores traces until `signal` aborts. Any number of evaluators may run on one database. */
export async function runEvaluator(evaluation: Evaluation, signal: AbortSignal, log: Log): Promise<void> {
  const { db, settings, context } = evaluation;
  const { timing } = settings;
  const every = (everyMs: number, name: string, step: () => Promise<unknown>): Promise<void> =>
    repeat({ name, everyMs, signal, log }, step);
  const destinations = [...webhookDestinations(settings.webhooks), ...scoreDestinations(settings.exportScores)];
  await Promise.all([
    every(120, 'settling traces', () => settleDueLanes(evaluation, signal)),
    every(3000, 'folding statistics', () => foldDeltas(db)),
    every(timing.alertEveryMs, 'checking alerts', () => checkAlerts(db, { ...settings, ...context }, log)),
    ...[false, true].map((paid) => new JobWorker(evaluation, paid, log).run(signal)),
    ...destinations.map((to) => every(500, `sending to ${to.name}`, () => deliverNext(db, to, timing, signal, log))),
  ]);
}

/** Gives true if there may be more to do at once. */
async function settleDueLanes(evaluation: Evaluation, signal: AbortSignal): Promise<boolean> {
  const { db, settings } = evaluation;
  const due = await lanesWithWork(db, settings.timing.quietMs);
  if (due.length === 0) return false;
  const lanes = due.values();
  // A batch costs some twenty statements however small it is, so work is left to gather between quick rounds.
  const gathered = sleep(settings.timing.roundMs);
  const work = async (): Promise<void> => {
    for (const lane of lanes) {
      const lease = signal.aborted ? undefined : await leaseLane(db, lane);
      if (lease) await settleLane(evaluation, lease);
    }
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: CONCURRENT_LANES }, work))) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
  await gathered;
  return true;
}
