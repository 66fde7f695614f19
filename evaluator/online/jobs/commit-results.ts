import { scopedName } from '../../../model/rule.ts';
import { isDataError } from '../../../store/connection/connect.ts';
import { finishJobs } from '../../../store/online/jobs.ts';
import { changeScores, type ScoreChanges } from '../../../store/online/scores.ts';
import { laneOf, lockLanes } from '../../../store/queue/lanes.ts';
import type { Sql } from '../../../store/schema.ts';
import { OUTCOMES } from '../../../store/traces/score-columns.ts';
import { type ExportedScore, exportScores } from '../deliveries/score-export.ts';
import type { JobResult } from './run-job.ts';

/** Stores the results of a lane's jobs, and ends those jobs. A result whose lease has been lost changes nothing. */
export async function commitResults(db: Sql, lane: number, results: JobResult[], exporting: boolean): Promise<void> {
  const commit = (some: JobResult[]): Promise<Error | undefined> =>
    commitTogether(db, lane, some, exporting).then(
      () => undefined,
      (error) => (isDataError(error) ? error : Promise.reject(error)),
    );
  if (!(await commit(results))) return;
  // A score that the database refuses becomes a failed one, so that it cannot hold up the others for ever.
  for (const result of results) {
    const error = await commit([result]);
    if (!error || result.kind !== 'scored') continue;
    const { metric, version } = result.score;
    await commit([
      { ...result, score: { metric, version, status: 'failed', reason: `It could not be stored: ${error.message}` } },
    ]);
  }
}

async function commitTogether(db: Sql, lane: number, results: JobResult[], exporting: boolean): Promise<void> {
  await db.transaction().execute(async (trx) => {
    // A session's scores lie with its traces, in other lanes.
    await lockLanes(trx, [lane, ...changesOf(results).keys()]);
    const finished = await finishJobs(
      trx,
      lane,
      results.map(({ job }) => job),
    );
    const current = results.filter(({ job }) => finished.has(job));
    for (const [changedLane, changes] of changesOf(current)) await changeScores(trx, changedLane, changes);
    if (exporting) await exportScores(trx, current.flatMap(exported));
  });
}

function changesOf(results: JobResult[]): Map<number, ScoreChanges> {
  const lanes = new Map<number, ScoreChanges>();
  const inLane = (lane: number): ScoreChanges => {
    const changes = lanes.get(lane) ?? { superseded: [], added: [], reweighted: [], placeholders: [] };
    lanes.set(lane, changes);
    return changes;
  };
  for (const result of results) {
    const { job, known } = result;
    const { scope, span_id, metric, rule, calls } = job;
    const probability = Math.max(job.probability, known?.probability ?? 0);
    if (result.kind === 'unchanged') {
      if (known && probability > known.probability) inLane(known.lane).reweighted.push({ ...known, probability });
      continue;
    }
    if (known) inLane(known.lane).superseded.push(known);
    if (result.kind === 'scored') {
      const { traceId: trace_id, score, hash: input_hash } = result;
      const [lane, session_key] = [laneOf(trace_id), job.session && job.trace_id];
      inLane(lane).added.push({
        trace_id,
        lane,
        scope,
        span_id,
        metric,
        rule,
        probability,
        calls,
        session_key,
        input_hash,
        score,
      });
    } else if (!job.session) {
      const outcome = result.kind === 'over-budget' ? OUTCOMES.overBudget : null;
      inLane(job.lane).placeholders.push({ trace_id: job.trace_id, name: scopedName(metric, scope), outcome });
    }
  }
  return lanes;
}

function exported(result: JobResult): ExportedScore[] {
  if (result.kind !== 'scored') return [];
  const { job, traceId, spanId, score } = result;
  return [{ traceId, spanId, score: { ...score, metric: scopedName(job.metric, job.scope) } }];
}
