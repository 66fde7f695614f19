import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { UserError } from '../../model/errors.ts';
import { collect } from '../../testing/datasets.ts';
import { startModelServer } from '../../testing/model-server.ts';
import { caseWith } from '../../testing/scoring.ts';
import { casesOf } from '../datasets/read.ts';
import { createModels } from '../judge/models.ts';
import { metricRegistry } from '../metrics/registry.ts';
import { runRows } from './run-rows.ts';
import { runningSummary } from './summary.ts';
import { formatSummary } from './summary-text.ts';

const numbered = (count) => casesOf(Array.from({ length: count }, (_, at) => ({ input: at, output: `${at}` })));
const length = { name: 'length', score: ({ response }) => textOf(response).length };
const never = () => new Promise(() => {});
const untilAborted = (_, signal) => new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
const traced = (fields) => ({ evalCase: caseWith(fields), extracted: [], notices: [], usage: null, costUsd: null });

function inferenceBy(run, { caseOf, target, ...options } = {}) {
  return {
    target: { name: 'echo', type: 'flow', run, ...target },
    traces: { url: 'here', caseOf },
    label: 'l',
    ...options,
  };
}

test('yields in input order, reports rows as they finish, and keeps to its concurrency', async () => {
  const [reported, first] = [[], {}];
  let [running, most] = [0, 0];
  const inference = inferenceBy(
    async ({ input }) => {
      most = Math.max(most, ++running);
      await (input === 0 ? new Promise((resolve) => Object.assign(first, { resolve })) : nextTurn());
      running--;
      return { output: `answer ${input}` };
    },
    { concurrency: 3 },
  );
  const onRow = ({ index }) => void (reported.push(index) === 19 && first.resolve());
  const rows = await collect(runRows(numbered(20), { metrics: [length], inference, onRow }));
  expect(rows.map(({ evalCase }) => evalCase.output)).toEqual(numbered(20).map(({ input }) => `answer ${input}`));
  expect([reported.at(-1), most]).toEqual([0, 3]);
});

test('reads only so far ahead of a row that is stuck, and an abort ends the run', async () => {
  let read = 0;
  function* endless() {
    for (;;) yield caseWith({ id: `${read++}`, response: 'a' });
  }
  const stuck = { name: 'stuck', score: async ({ id }, { signal }) => (id === '0' ? untilAborted(0, signal) : 1) };
  const [controller, reported] = [new AbortController(), []];
  const onRow = ({ index }) => void reported.push(index);
  const run = collect(runRows(endless(), { metrics: [stuck], signal: controller.signal, onRow }));
  await expect.poll(() => reported.length).toBe(511);
  controller.abort(new Error('enough'));
  await expect(run).rejects.toThrow('enough');
  expect(read).toBe(512);
  expect(reported).not.toContain(0);
});

test('a failure, a rejection or a hang is a row with an error, no response and no scores', async () => {
  const replies = [
    async () => ({ error: 'no' }),
    () => Promise.reject(new Error('')),
    never,
    async () => ({ output: 0 }),
  ];
  const inference = inferenceBy(({ input }) => replies[input](), { timeoutMs: 20 });
  const rows = await collect(runRows(numbered(4), { metrics: [length], inference }));
  expect(
    rows.map(({ evalCase: { error, response, output }, scores }) => [error, !response, output, scores.length]),
  ).toEqual([
    ['no', true, undefined, 0],
    ['It gave no reason.', true, undefined, 0],
    ['echo gave no answer in 20 ms.', true, undefined, 0],
    [undefined, false, 0, 1],
  ]);
  const broken = inferenceBy(() => Promise.reject(new UserError('bad key')));
  await expect(collect(runRows(numbered(4), { metrics: [], inference: broken }))).rejects.toThrow('bad key');
});

test('a resumed run pays only for what it lacks, what failed and what changed', async () => {
  const paid = [];
  const inference = inferenceBy(async ({ input }) => ({ output: paid.push(`run ${input}`) }));
  const metrics = [{ name: 'm', score: ({ input }) => paid.push(`score ${input}`) }];
  const [a, b, c, d] = await collect(runRows(numbered(4), { metrics, inference }));
  const failed = { metric: 'm', version: '1', status: 'failed', reason: '' };
  const kept = [
    a,
    { ...b, scores: [] },
    { ...c, scores: [failed] },
    { ...d, scores: [{ ...d.scores[0], version: '0' }] },
  ];
  paid.length = 0;
  const inferred = [];
  const options = {
    metrics,
    inference,
    known: (_, at) => kept[at],
    onInferred: ({ index }) => void inferred.push(index),
  };
  const rows = await collect(runRows(numbered(5), options));
  expect(paid.sort()).toEqual(['run 4', 'score 1', 'score 2', 'score 3', 'score 4']);
  expect([rows[0], inferred]).toEqual([a, [4]]);
});

test('rows give up their slot while they wait for a trace, which gives their context', async () => {
  const waiting = [];
  const caseOf = (traceId) =>
    new Promise((resolve) => {
      waiting.push(() => resolve(traced({ prompt: 'reworded', context: [{ text: traceId }] })));
      if (waiting.length === 10) for (const arrive of waiting) arrive();
    });
  const inference = inferenceBy(async ({ input }) => ({ output: 'a', traceId: `t${input}` }), {
    caseOf,
    concurrency: 1,
  });
  const rows = await collect(runRows(numbered(10), { metrics: [], inference }));
  expect(rows[7].evalCase).toMatchObject({
    prompt: { parts: [{ text: '7' }] },
    context: [{ text: 't7' }],
    traceIds: ['t7'],
  });
});

test('a target that sends no trace is waited for once', async () => {
  let waits = 0;
  const warnings = [];
  const inference = inferenceBy(async ({ input }) => ({ output: 'a', traceId: `t${input}` }), {
    caseOf: (id, signal) => ++waits && untilAborted(id, signal),
    target: { traceWaitMs: 20 },
    onWarning: (message) => warnings.push(message),
  });
  expect(await collect(runRows(numbered(3000), { metrics: [], inference }))).toHaveLength(3000);
  expect(waits).toBeLessThanOrEqual(512);
  expect(warnings).toEqual([expect.stringContaining('No trace of echo reached here')]);
});

test("nothing of an earlier run passes for the new one's", async () => {
  const context = [{ text: 'old' }];
  const cases = [
    caseWith({ context, traceIds: ['old'], error: 'old', finish_reason: 'length' }),
    caseWith({ context }),
    caseWith({ context, input: 'search' }),
  ];
  const caseOf = async (id) => traced(id === 'search' ? { retrievals: [{ name: 's', documents: 0 }] } : {});
  const inference = inferenceBy(async ({ input = 'plain' }) => ({ output: 'new', traceId: input }), { caseOf });
  const rows = (await collect(runRows(cases, { metrics: [], inference }))).map(({ evalCase }) => evalCase);
  expect(rows.map((row) => row.context)).toEqual([[], context, []]);
  expect([rows[0].error, rows[0].finish_reason]).toEqual([undefined, undefined]);
});

test.each([
  [401, 40],
  [404, 60],
])('a judge that answers %i stops the run early', async (status, mostCalls) => {
  const server = await startModelServer(() => ({ status }));
  onTestFinished(server.close);
  const models = createModels({ judge: 'openai/gpt-4o-mini' }, { env: server.env });
  const run = runRows(numbered(400), { metrics: [metricRegistry().resolve('fluency')], models });
  await expect(collect(run)).rejects.toThrow(/stopped, because fluency cannot use its model.*gpt-4o-mini/);
  expect(server.calls.length).toBeLessThan(mostCalls);
});

test('a missing judge is noticed before the target is called', async () => {
  const run = runRows(numbered(1), { metrics: [metricRegistry().resolve('fluency')], inference: inferenceBy(never) });
  await expect(collect(run)).rejects.toThrow('No judge is configured');
});

test('the summary leaves skipped and failed scores out of the mean, and keeps versions apart', () => {
  const summary = runningSummary([{ name: 'm', better: 'lower' }]);
  const add = (outcome) => summary.add({ evalCase: {}, scores: [{ metric: 'm', version: '1', ...outcome }] });
  for (const value of [2, 4, 9]) add({ status: 'scored', value, passed: value < 5 });
  add({ status: 'skipped', reason: 'nothing' });
  add({ status: 'failed', reason: 'bad\u001b[2J\nnews' });
  summary.add({ evalCase: { error: 'down' }, scores: [] });
  expect(formatSummary(summary.result()).split('\n')).toEqual([
    'metric               mean   95% interval      pass rate  scored  skipped  failed',
    expect.stringMatching(/^m \(lower is better\) {2}5.000 {2}-3.9\d\d to 13.9\d\d {2}66.7% +3 +1 +1$/),
    '',
    '6 rows.',
    '1 row failed. The first: down',
    'm failed on 1 row: bad [2J news',
  ]);
  add({ status: 'scored', value: 1, version: '2' });
  expect(summary.result().metrics).toMatchObject([
    { stdev: expect.closeTo(Math.sqrt(13)) },
    { version: '2', count: 1 },
  ]);
});
