import type { Log } from '../../model/log.ts';
import { repeat } from '../../model/repeat.ts';
import { foldDeltas } from '../../store/statistics/rollups.ts';
import { checkAlerts } from './alerts/check-alerts.ts';
import { deliverNext } from './deliveries/deliver.ts';
import { scoreDestinations } from './deliveries/score-export.ts';
import { webhookDestinations } from './deliveries/webhooks.ts';
import type { Evaluation } from './evaluation.ts';
import { JobWorker } from './jobs/job-worker.ts';
import { settleLanes } from './settling/settle-lanes.ts';

/** Settles and scores traces until `signal` aborts. Any number of evaluators may run on one database. */
export async function runEvaluator(evaluation: Evaluation, signal: AbortSignal, log: Log): Promise<void> {
  const { db, settings, context } = evaluation;
  const { timing } = settings;
  const every = (everyMs: number, name: string, step: () => Promise<unknown>): Promise<void> =>
    repeat({ name, everyMs, signal, log }, step);
  const destinations = [...webhookDestinations(settings.webhooks), ...scoreDestinations(settings.exportScores)];
  await Promise.all([
    settleLanes(evaluation, { signal, log }),
    every(3000, 'folding statistics', () => foldDeltas(db)),
    every(timing.alertEveryMs, 'checking alerts', () => checkAlerts(db, { ...settings, ...context }, log)),
    ...[false, true].map((paid) => new JobWorker(evaluation, paid, log).run(signal)),
    ...destinations.map((to) => every(500, `sending to ${to.name}`, () => deliverNext(db, to, timing, signal, log))),
  ]);
}
