import { runEvaluatorThread } from '../evaluator/online/start-thread.ts';
import type { Timing } from '../evaluator/online/timing.ts';
import { repeat } from '../model/repeat.ts';
import { tendEmbedded, vacuumQueues } from '../store/connection/upkeep.ts';
import { expireAnswers } from '../store/experiments/model-answers.ts';
import { ensurePartitions } from '../store/queue/partitions.ts';
import { expireTraces, pruneBookkeeping } from '../store/removal/expiry.ts';
import { pruneMinutes } from '../store/statistics/rollups.ts';
import { forgetUnusedNames } from '../store/traces/names.ts';
import { storeJournals } from './runs/journals.ts';
import type { Services } from './services.ts';

/** Runs the evaluator and the chores of this process's roles, and resolves once they have ended after a stop. */
export function runBackgroundWork(services: Services, url: string, timing: Timing): Promise<unknown> {
  const { options, config, database, db, log, stopping: signal } = services;
  const every = (everyMs: number, name: string, step: () => Promise<unknown>): Promise<void> =>
    repeat({ name, everyMs, signal, log }, step);
  const evaluates = options.roles.includes('evaluator');
  const { retentionDays } = options;
  const { prices, extractorRules, extractorTimeoutMs, portableMetrics, metricTimeoutMs, judge, embedder } = config;
  const { rules, alerts, webhooks, exportScores, publicUrl = url } = config;
  const settings = {
    ...{ timing, prices, extractorRules, extractorTimeoutMs, portableMetrics, metricTimeoutMs, judge, embedder },
    ...{ rules, alerts, webhooks, exportScores, publicUrl },
  };
  return Promise.all([
    every(600_000, 'making partitions', () => ensurePartitions(db)),
    database.embedded && every(2000, 'tending the embedded database', () => tendEmbedded(db)),
    database.embedded && every(2000, 'taking in the journals of runs', () => storeJournals(db, options.data)),
    evaluates && every(3_600_000, 'expiring cached answers', () => expireAnswers(db)),
    evaluates && every(3_600_000, 'pruning old bookkeeping', () => pruneBookkeeping(db)),
    evaluates && every(3_600_000, 'forgetting unused names', () => forgetUnusedNames(db)),
    evaluates && retentionDays && every(600_000, 'expiring traces', () => expireTraces(db, retentionDays)),
    evaluates && every(600_000, 'pruning statistics by the minute', () => pruneMinutes(db)),
    evaluates && every(5000, 'vacuuming the queues', () => vacuumQueues(db)),
    evaluates && runEvaluatorThread(database, settings, signal, log),
  ]);
}
