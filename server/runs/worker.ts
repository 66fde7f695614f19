import { chooseMetrics } from '../../evaluator/runs/choose-metrics.ts';
import { recordedRun, runLabel } from '../../evaluator/runs/stored/recorded-run.ts';
import type { Report } from '../../evaluator/runs/stored/reporter.ts';
import { runningSummary } from '../../evaluator/runs/summary.ts';
import { apiTraces } from '../../evaluator/targets/api-traces.ts';
import type { Target } from '../../evaluator/targets/target.ts';
import type { Traces } from '../../evaluator/targets/traces.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { repeat } from '../../model/repeat.ts';
import { cleanText, messageOf } from '../../model/text.ts';
import { allExamples, snapshotOf } from '../../store/experiments/datasets.ts';
import { type ClaimedRun, claimRun, reportProgress } from '../../store/experiments/run-leases.ts';
import { allInputs, readRows } from '../../store/experiments/run-rows.ts';
import type { Sql } from '../../store/schema.ts';
import { awaitCases } from '../api/run-traces.ts';
import type { Services } from '../services.ts';

const RUNS_AT_ONCE = 4;
const MAX_ATTEMPTS = 5;
const RENEW_MS = 2000;

/** Works on the runs that were started over HTTP, until the server stops. Those under way then go back in the queue. */
export async function workOnRuns(services: Services): Promise<void> {
  const { db, log, stopping: signal } = services;
  const working = new Set<Promise<unknown>>();
  await repeat({ name: 'looking for runs', everyMs: 250, signal, log }, async () => {
    const run = working.size < RUNS_AT_ONCE ? await claimRun(db) : undefined;
    if (!run) return false;
    const work = execute(run, services)
      .catch((error) => {
        if (!signal.aborted) log.warn({ run: run.id, reason: messageOf(error) }, 'a run stopped early');
      })
      .finally(() => working.delete(work));
    working.add(work);
    return true;
  });
  await Promise.all(working);
}

async function execute(run: ClaimedRun, services: Services): Promise<void> {
  const { db, models, stopping: signal } = services;
  const report: Report = (progress) => reportProgress(db, run, progress);
  let target: Target | undefined;
  try {
    const metrics = await whileLeased(report, signal, async () => {
      if (run.attempts > MAX_ATTEMPTS) {
        throw new UserError(`The run was taken up ${MAX_ATTEMPTS} times without storing a row. See the server's log.`);
      }
      if (run.target !== null) target = await services.targets.open(run.target, signal);
      return chooseMetrics(run.metrics, services.metrics, target?.metrics);
    });
    const inference = target && {
      target,
      traces: ownTraces(services),
      label: runLabel(run.id),
      context: run.context ?? undefined,
    };
    const rows = recordedRun(
      casesOf(db, run),
      { report, earlier: (page) => readRows(db, run.id, { ...page, unscored: true }) },
      { metrics, models, inference, signal, summary: runningSummary(metrics) },
    );
    for await (const _ of rows);
  } finally {
    await target?.close();
  }
}

/** Keeps the lease while a target starts, which may take longer than a lease lasts, and records a failure to. */
async function whileLeased<T>(report: Report, stopping: AbortSignal, prepare: () => Promise<T>): Promise<T> {
  const renewal = setInterval(() => report({ rows: [] }).catch(() => {}), RENEW_MS);
  try {
    return await prepare().finally(() => clearInterval(renewal));
  } catch (error) {
    const failure = { status: 'failed', error: cleanText(messageOf(error)) } as const;
    await report({ rows: [], ...(stopping.aborted ? { status: 'interrupted' } : failure) });
    throw error;
  }
}

async function* casesOf(db: Sql, { id, dataset, dataset_id, dataset_version }: ClaimedRun): AsyncIterable<EvalCase> {
  if (dataset === null) return yield* allInputs(db, id);
  const snapshot = await snapshotOf(db, dataset, dataset_version ?? undefined);
  if (snapshot.dataset !== dataset_id) throw new UserError(`the dataset ${dataset} was deleted`);
  yield* allExamples(db, snapshot);
}

function ownTraces(services: Services): Traces {
  return apiTraces(services.targets.destination, {
    awaitCases: ({ body, signal = services.stopping }) => awaitCases(services, body, signal),
  });
}
