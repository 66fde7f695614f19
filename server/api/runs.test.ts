import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { expireAnswers } from '../../store/experiments/model-answers.ts';
import { describeEngines, scratchDatabase } from '../../testing/databases.ts';
import { startModelServer } from '../../testing/model-server.ts';
import { ragProject } from '../../testing/rag-app.ts';
import { serverForSuite, startTestServer } from '../../testing/server.ts';

/** Questions that the model, or the judge, does not answer for now. */
const held = { model: new Set(), judge: new Set() };
const asked = (call) => /q\d+/.exec(JSON.stringify(call.body))?.[0];
const roleOf = (call) => (call.schema ? 'judge' : 'model');
const models = await startModelServer((call) => (held[roleOf(call)].has(asked(call)) ? 'silence' : undefined));
afterAll(models.close);
const calls = (role) => models.calls.filter((call) => roleOf(call) === role).map(asked);

const model = { model: 'openai/gpt-4o-mini', baseUrl: `${models.url}/v1`, apiKey: 'key' };
const module = join(ragProject(), 'app.ts');
const config = { judge: model, targets: { model: { model }, qa: { module }, ship: { module } } };

const answers = (...responses) => responses.map((response, n) => ({ prompt: `q${n}`, response, reference: 'yes' }));
const getRun = ({ client }, id) => client.getRun({ params: { id } });
const rowsOf = async ({ client }, id, query) => (await client.listRunRows({ params: { id }, query })).rows;
async function until(server, id, expected = { status: 'finished' }) {
  await expect.poll(() => getRun(server, id)).toMatchObject(expected);
  return getRun(server, id);
}
const finished = async (server, body) => until(server, (await server.client.startRun({ body })).id);

describeEngines('runs', (engine) => {
  const server = serverForSuite(() => ({ engine, config }));

  it('scores uploaded rows in the background, and gives the results in pages and as files', async () => {
    const rows = answers(...Array.from({ length: 1200 }, (_, n) => (n % 4 === 0 ? '=no' : 'yes')));
    const { id, ...run } = await finished(server, { name: 'first', rows, metrics: ['EXACT_MATCH'] });
    expect(run).toMatchObject({
      total: 1200,
      done: 1200,
      summary: { metrics: [{ metric: 'exact_match', mean: 0.75 }] },
    });
    expect((await rowsOf(server, id, { failing: true, cursor: 1, limit: 2 })).map(({ index }) => index)).toEqual([
      4, 8,
    ]);
    const file = async (format) => (await server.client.downloadRun({ params: { id }, query: { format } })).text();
    const results = JSON.parse(await file('json'));
    expect(results.map(({ input }) => input)).toEqual(rows.map(({ prompt }) => prompt));
    expect(results[0].metrics).toMatchObject([{ evaluator: '/evaluator/exact_match', score: 0, status: 'FAIL' }]);
    expect((await file('csv')).split('\n')[1]).toContain(",q0,'=no,,[],yes,[],0,FAIL,");
    expect(JSON.parse((await file('table')).split('\n')[1])).toMatchObject({ prompt: 'q1', 'exact_match/score': 1 });
    expect((await server.client.listRuns({ query: { name: 'first' } })).runs).toMatchObject([{ id }]);
    await server.client.deleteRun({ params: { id } });
    const { rows: left } = await sql`select run from run_rows union select run from run_inputs`.execute(server.db);
    expect(left).toEqual([]);
  });

  it('compares runs by case, whatever their order', async () => {
    const start = (rows) => finished(server, { rows, metrics: ['exact_match'] });
    const both = await Promise.all([start(answers('yes', 'yes', 'no')), start(answers('yes', 'no', 'no').reverse())]);
    const runs = both.map(({ id }) => id).join();
    const { metrics } = await server.client.compareRuns({ query: { runs } });
    expect(metrics).toMatchObject([{ differences: [{ pairs: 3, losses: 1, ties: 2, verdict: 'unclear' }] }]);
    const { cases } = await server.client.listComparedRows({ query: { runs, changed: true } });
    expect(cases).toMatchObject([{ rows: [{ scores: [{ value: 1 }] }, { scores: [{ value: 0 }] }] }]);
    const page = await server.client.listComparedRows({ query: { runs, limit: 2 } });
    expect([page.cases.length, page.cursor]).toEqual([2, 2]);
    const first = await server.client.listRuns({ query: { limit: 1 } });
    const second = await server.client.listRuns({ query: { limit: 1, cursor: first.cursor } });
    expect([first.runs[0].id, second.runs[0].id].sort()).toEqual(runs.split(',').sort());
  });

  it('asks the judge the same thing only once in 30 days', async () => {
    const body = { rows: answers(engine), metrics: ['fluency'] };
    const paid = async () => (await finished(server, body)).summary.judging.calls;
    expect((await server.client.planRun({ body })).metrics).toEqual([
      { metric: 'fluency', calls: 1, costUsd: expect.any(Number) },
    ]);
    expect([await paid(), await paid()]).toEqual([1, 0]);
    await sql`update model_answers set expires_at = expires_at - interval '30 days'`.execute(server.db);
    expect([await expireAnswers(server.db), await paid()]).toEqual([true, 1]);
  });
});

describe('runs of a target', () => {
  const server = serverForSuite(() => ({ config }));

  it('runs a flow on a version of a dataset, with its context and its traces', async () => {
    const params = { name: 'cats' };
    await server.client.uploadDataset({ params, body: '["Do cats purr?", "fail"]' });
    await server.client.addExamples({ params, body: { examples: ['later'] } });
    const run = await finished(server, { dataset: 'cats', version: 1, target: 'qa', context: { auth: { uid: 'u1' } } });
    expect(run).toMatchObject({ dataset: { name: 'cats', version: 1 }, summary: { rows: 2, errors: 1 } });
    expect(run.metrics).toContain('context_overlap');
    const [first, second] = (await rowsOf(server, run.id)).map(({ evalCase }) => evalCase);
    expect(first).toMatchObject({
      output: 'For u1',
      context: [{ text: 'Cats purr.' }, { text: 'Asked: Do cats purr?' }],
    });
    expect(second.error).toContain('no luck');
    expect(await server.trace(first.traceIds[0])).toMatchObject({ flow: 'qa', label: `run-${run.id}` });
  });

  it("checks inputs and references against a target's schemas, and names every fault", async () => {
    const params = { name: 'orders' };
    await server.client.createDataset({ body: { ...params, target: 'ship' } });
    const good = { input: { item: { count: 1 }, to: 'home' }, reference: { days: 2 } };
    const examples = [good, { input: { item: { count: 'two' } }, reference: { days: null } }];
    const problems = [
      { row: 2, field: 'input', path: 'to', message: 'is required' },
      { row: 2, field: 'input', path: 'item.count', message: 'must be number' },
      { row: 2, field: 'reference', path: 'days' },
    ];
    expect(await server.client.validateDataset({ params, body: { examples } })).toMatchObject({ problems });
    const upload = server.client.uploadDataset({ params, body: JSON.stringify(examples) });
    await expect(upload).rejects.toMatchObject({ status: 400, details: { problems } });
    expect(await server.client.addExamples({ params, body: { examples: [good] } })).toMatchObject({ size: 1 });
  });

  it.each([
    [{ target: models.url }, 'the config has no target'],
    [{ target: 'openai/gpt-4o' }, 'the config has no target'],
    [{ target: 'constructor' }, 'the config has no target'],
    [{ metrics: ['bleuu'] }, 'Did you mean "bleu"'],
    [{ rows: undefined, dataset: module }, 'there is no dataset'],
    [{ dataset: 'cats' }, 'give either dataset or rows'],
  ])('refuses %j', async (body, message) => {
    await expect(server.client.startRun({ body: { rows: ['a'], ...body } })).rejects.toThrow(message);
  });
});

it('goes on after a restart, a crash or a cancel, and pays for nothing twice', async () => {
  const database = await scratchDatabase();
  let server = await startTestServer({ config, database });
  onTestFinished(() => server.stop().then(database.remove));
  models.calls.length = 0;
  held.model.add('q2').add('q3');
  held.judge.add('q1');
  const body = { rows: ['q0', 'q1', 'q2', 'q3'], target: 'model', metrics: ['coherence'] };
  const { id } = await server.client.startRun({ body });
  await until(server, id, { status: 'running', done: 1 });
  await expect.poll(() => calls('judge')).toContain('q1');
  await server.client.cancelRun({ params: { id } });
  expect(await rowsOf(server, id)).toHaveLength(1);
  await server.stop();

  held.model.delete('q2');
  held.judge.clear();
  server = await startTestServer({ config, database });
  expect(await getRun(server, id)).toMatchObject({ status: 'cancelled' });
  await server.client.resumeRun({ params: { id } });
  await until(server, id, { status: 'running', done: 3 });
  await expect.poll(() => calls('model').filter((question) => question === 'q3')).toHaveLength(2);
  await server.stop();

  server = await startTestServer({ config, database });
  await expect.poll(() => calls('model').filter((question) => question === 'q3')).toHaveLength(3);
  // To the database, a crash is a lease that lapses.
  held.model.clear();
  await sql`update runs set holder = null, leased_until = now()`.execute(server.db);
  expect(await until(server, id)).toMatchObject({ done: 4, summary: { metrics: [{ count: 4 }] } });
  expect(calls('model').sort().join()).toBe('q0,q1,q2,q2,q3,q3,q3,q3');
  expect(calls('judge').sort().join()).toBe('q0,q1,q1,q2,q3');
});
