import { casesOf } from '../../evaluator/datasets/read.ts';
import { planRun } from '../../evaluator/runs/stored/plan.ts';
import { newRunId, type Recording, type RunPlan, type RunRequest } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { allExamples, type Snapshot, snapshotOf } from '../../store/experiments/datasets.ts';
import { type RunLease, takeOverRun } from '../../store/experiments/run-leases.ts';
import { putInputs } from '../../store/experiments/run-rows.ts';
import { getRun, insertRun } from '../../store/experiments/runs.ts';
import type { Sql } from '../../store/schema.ts';
import type { Services } from '../services.ts';

/** A plan must come at once, whatever the size of the dataset. */
const SURVEYED_ROWS = 10_000;

type Planned = { plan: RunPlan; snapshot?: Snapshot; cases: EvalCase[] };

/** Checks all that can be checked before a run starts. Targets and metrics are found by name, and in no other way. */
export async function planRequest(services: Services, request: RunRequest): Promise<Planned> {
  const { db, config, metrics: registry, models, targets } = services;
  const { dataset, version, rows, target, metrics: names } = request;
  const snapshot = dataset === undefined ? undefined : await snapshotOf(db, dataset, version);
  const cases = rows ? casesOf(rows) : [];
  const inferred = target !== undefined;
  const plugins = inferred ? (await targets.describe(target)).metrics : [];
  const choice = { names, registry, configured: config.metrics, plugins, models, inferred };
  const { plan } = await planRun(
    first(snapshot ? allExamples(db, snapshot) : cases),
    choice,
    snapshot?.size ?? cases.length,
  );
  if (!inferred && plan.metrics.length === 0) throw new UserError('a run needs a target or a metric');
  return { plan, snapshot, cases };
}

async function* first(cases: AsyncIterable<EvalCase> | EvalCase[]): AsyncIterable<EvalCase> {
  let count = 0;
  for await (const evalCase of cases) {
    if (count++ === SURVEYED_ROWS) return;
    yield evalCase;
  }
}

/** Puts a run in the queue, and gives its id. */
export async function queueRun(services: Services, request: RunRequest): Promise<string> {
  const { plan, snapshot, cases } = await planRequest(services, request);
  const { name, dataset, target, context } = request;
  const id = newRunId();
  await putInputs(services.db, id, cases);
  await insertRun(services.db, {
    ...{ id, name, dataset, target, context, status: 'queued', runner: 'server', total: plan.rows },
    dataset_id: snapshot?.dataset,
    dataset_version: snapshot?.version,
    metrics: plan.metrics.map(({ metric }) => metric),
  });
  return id;
}

/** Opens a run that a command works on, or hands it an unfinished one of the same work. */
export async function openRecording(
  db: Sql,
  { version, ...recording }: Recording,
  resume?: string | true,
): Promise<RunLease> {
  if (resume === undefined) {
    const lease = { id: newRunId(), holder: newRunId() };
    await insertRun(db, { ...recording, ...lease, dataset_version: version, status: 'running', runner: 'command' });
    return lease;
  }
  const taken = await takeOverRun(db, recording.fingerprint ?? '', resume === true ? undefined : resume);
  if (taken) return taken;
  const same = 'the same rows, target, context and metrics';
  if (resume === true) throw new UserError(`No unfinished run has ${same}, so there is none to resume.`, 404);
  const { status } = await getRun(db, resume);
  throw new UserError(`The run ${resume} ${status === 'finished' ? 'has finished' : `does not have ${same}`}.`, 409);
}
