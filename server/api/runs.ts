import { resultFormat } from '../../evaluator/runs/stored/result-files.ts';
import { compareRuns } from '../../evaluator/stats/compare.ts';
import type { RouteInput, RouteOutput } from '../../model/api/route.ts';
import type { RUN_ROUTES } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { RowResult } from '../../model/run.ts';
import { storedAnswers } from '../../store/experiments/model-answers.ts';
import { reportProgress } from '../../store/experiments/run-leases.ts';
import { allRows, readRows, rowsOfCases } from '../../store/experiments/run-rows.ts';
import { cancelRun, deleteRun, getRun, listRuns, requeueRun } from '../../store/experiments/runs.ts';
import type { Sql } from '../../store/schema.ts';
import { openRecording, planRequest, queueRun } from '../runs/requests.ts';
import type { Services } from '../services.ts';
import { download } from './download.ts';
import type { Handlers } from './mount.ts';

export function runHandlers(services: Services): Handlers<typeof RUN_ROUTES> {
  const { db, config, targets } = services;
  const answers = storedAnswers(db);
  return {
    listTargets: () => ({
      targets: Object.entries(config.targets).map(([name, entry]) => {
        return { name, kind: (['module', 'genkit', 'url'] as const).find((key) => key in entry) ?? 'model' };
      }),
    }),
    async getTarget({ params }) {
      const { type, inputSchema, outputSchema, metrics = [] } = await targets.describe(params.name);
      return {
        type,
        inputSchema,
        outputSchema,
        metrics: metrics.map(({ name, description, billed }) => ({ name, description, billed })),
      };
    },
    async listRuns({ query }) {
      const found = await listRuns(db, { ...query, limit: query.limit + 1 });
      const runs = found.slice(0, query.limit);
      return { runs, cursor: (found.length > runs.length && runs.at(-1)?.id) || null };
    },
    planRun: async ({ body }) => (await planRequest(services, body)).plan,
    startRun: async ({ body }) => getRun(db, await queueRun(services, body)),
    getRun: ({ params }) => getRun(db, params.id),
    cancelRun: ({ params: { id } }) => cancelRun(db, id).then(() => getRun(db, id)),
    async resumeRun({ params: { id } }) {
      const { runner, status } = await getRun(db, id);
      if (status === 'finished') throw new UserError('the run has finished', 409);
      if (runner === 'command')
        throw new UserError(`a command started this run; give it again with --resume ${id}`, 409);
      await requeueRun(db, id);
      return getRun(db, id);
    },
    deleteRun: async ({ params }) => deleteRun(db, (await getRun(db, params.id)).id).then(() => ({})),
    async listRunRows({ params, query }) {
      const { items, cursor } = await readRows(db, (await getRun(db, params.id)).id, query);
      return { rows: items, cursor };
    },
    async downloadRun({ params, query }) {
      const { id, metrics } = await getRun(db, params.id);
      const format = resultFormat(query.format);
      const evaluators = new Map(metrics.map((name) => [name, name]));
      return download(format.write(allRows(db, id), evaluators), { ...format, name: `run-${id}` });
    },
    async compareRuns({ query }) {
      const runs = await Promise.all(query.runs.split(',').map((id) => getRun(db, id)));
      return compareRuns(
        runs.map(({ id, summary }) => ({ name: id, rows: allRows(db, id), metrics: summary?.metrics ?? [] })),
      );
    },
    listComparedRows: ({ query }) => comparedRows(db, query),
    recordRun: ({ body: { resume, ...recording } }) => openRecording(db, recording, resume),
    reportProgress: async ({ params: { id }, body: { holder, ...progress } }) => ({
      status: await reportProgress(db, { id, holder }, progress),
    }),
    getModelAnswer: async ({ params }) => ({ value: (await answers.get(params.key)) ?? null }),
    putModelAnswer: ({ params, body }) => answers.set(params.key, body.value).then(() => ({})),
  };
}

type ComparedRows = (typeof RUN_ROUTES)['listComparedRows'];

/** Reads on until it has a case to show, so that an empty page means the end. */
async function comparedRows(db: Sql, query: RouteInput<ComparedRows>['query']): Promise<RouteOutput<ComparedRows>> {
  const [baseline = '', ...others] = await Promise.all(
    query.runs.split(',').map(async (id) => (await getRun(db, id)).id),
  );
  const cases: RouteOutput<ComparedRows>['cases'] = [];
  let cursor: number | null = query.cursor ?? 0;
  while (cursor !== null && cases.length === 0) {
    const page = await readRows(db, baseline, { cursor, limit: query.changed ? 1000 : query.limit });
    const ids = page.items.map(({ evalCase }) => evalCase.id);
    const theirs = await Promise.all(others.map((run) => rowsOfCases(db, run, ids)));
    for (const row of page.items) {
      if (cases.length === query.limit) return { cases, cursor: row.index };
      const { id } = row.evalCase;
      const beside = theirs.map((rows) => rows.get(id) ?? null);
      if (!query.changed || beside.some((other) => other && differ(row, other)))
        cases.push({ id, rows: [row, ...beside] });
    }
    cursor = page.cursor as number | null;
  }
  return { cases, cursor };
}

function differ(a: RowResult, b: RowResult): boolean {
  if ((a.evalCase.error === undefined) !== (b.evalCase.error === undefined)) return true;
  const values = new Map(a.scores.map((score) => [score.metric, score.status === 'scored' ? score.value : null]));
  return b.scores.some(
    (score) =>
      values.has(score.metric) && values.get(score.metric) !== (score.status === 'scored' ? score.value : null),
  );
}
