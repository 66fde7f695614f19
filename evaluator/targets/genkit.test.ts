import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { evaluate } from '../../index.ts';
import { createClient } from '../../model/api/client.ts';
import { makeKey } from '../../testing/access.ts';
import { runCli } from '../../testing/cli.ts';
import { scratchFolder } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';

const server = serverForSuite();
const APP = pathToFileURL(join(import.meta.dirname, '../../testing/genkit-app/app.mjs'));

const MORE = `
  import { writeFileSync } from 'node:fs';
  const { ai } = await import('${APP}');
  writeFileSync('pid', String(process.pid));
  ai.defineFlow('whoami', async (_, { context, sendChunk }) => (sendChunk('a\\nb'), context.auth));
  const evaluator = (name, evaluation) =>
    ai.defineEvaluator({ name, displayName: name, definition: name }, async ({ testCaseId }) => ({ testCaseId, evaluation: evaluation() }));
  evaluator('several', () => [{ id: 'a', score: 1, status: 'PASS' }, { id: 'b', score: '0', status: 'FAIL' }]);
  ai.defineEvaluator({ name: 'genkitEval/regex', displayName: 'Echo', definition: 'Echo' }, async ({ testCaseId, input }) =>
    ({ testCaseId, evaluation: { score: 1, details: { reasoning: input } } }));
  evaluator('broken', () => { throw new Error('no judge'); });`;

function project() {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{}');
  writeFileSync(join(cwd, 'app.mjs'), MORE);
  return cwd;
}

function enter(folder) {
  const before = process.cwd();
  process.chdir(folder);
  onTestFinished(() => process.chdir(before));
}

async function runningApp(env) {
  const cwd = project();
  const app = spawn(process.execPath, ['app.mjs'], { cwd, env: { GENKIT_ENV: 'dev', ...env }, stdio: 'ignore' });
  onTestFinished(() => void app.kill('SIGKILL'));
  const runtimes = join(cwd, '.genkit/runtimes');
  const read = () => JSON.parse(readFileSync(join(runtimes, readdirSync(runtimes)[0]), 'utf8'));
  await expect.poll(read).toBeTruthy();
  return { cwd, runtimes, runtime: read() };
}

test('a started app gives context from its traces, and its evaluators become metrics', async () => {
  enter(project());
  const { rows } = await evaluate({
    dataset: [{ input: 'Do cats sleep?', reference: 'Cats' }, { input: 'Please fail' }],
    target: { genkit: 'qaFlow', command: [process.execPath, 'app.mjs'] },
    extractors: { context: { outputOf: 'factModified' } },
    metrics: ['app/containsReference', '/evaluator/several', 'broken'],
  });
  expect(rows[0].evalCase.context).toMatchObject([{ text: 'Fact: Cats sleep for most of the day.' }]);
  expect(rows[0].scores).toMatchObject([
    { value: 1, passed: true, explanation: 'The reference is present.' },
    { value: 0.5, passed: false, details: [{ id: 'a' }, { id: 'b' }] },
    { status: 'failed', reason: expect.stringContaining('no judge') },
  ]);
  expect(rows[1]).toMatchObject({
    scores: [],
    evalCase: { error: 'The model is overloaded.', traceIds: [expect.any(String)] },
  });
  expect(() => process.kill(Number(readFileSync('pid')), 0)).toThrow('ESRCH');
});

test('a running app is found past stale files, and sends its spans to a server that needs a key', async () => {
  const { key } = await makeKey(server, 'admin');
  const { cwd, runtimes, runtime } = await runningApp();
  writeFileSync(join(runtimes, 'stale.json'), JSON.stringify({ ...runtime, id: '1-1', timestamp: '2999-01-01' }));
  writeFileSync(join(runtimes, 'cut.json'), '{"id');
  const run = (...args) => runCli(args, { cwd, env: { TRACEGRADE_URL: server.url, TRACEGRADE_KEY: key } });
  const { stdout, stderr } = await run('flow:run', 'whoami', '-s', '-l', 'trial', '-c', '{"auth":"me"}');
  expect(stdout).toBe('"a\\nb"\n"me"\n');
  const params = { traceId: /traces\/(\w+)/.exec(stderr)[1] };
  const stored = () => createClient(server.owner).getTrace({ params });
  await expect.poll(stored).toMatchObject({ flow: 'whoami', label: 'trial' });
  expect((await run('flow:run', 'nope')).stderr).toContain('It has qaFlow, weatherAgent, whoami');
  expect((await run('metrics:list')).stdout).toMatch(/^app\/containsReference +genkit/m);
  enter(cwd);
  const { rows } = await evaluate({ dataset: [{ prompt: 'Hello' }], target: '/model/scripted' });
  expect(rows[0].evalCase).toMatchObject({ response: { parts: [{ text: 'I do not know.' }] }, finish_reason: 'stop' });
});

test("an app that is tied to Genkit's own telemetry server has its traces read from that server's files", async () => {
  const stored = { spans: {} };
  const telemetry = createServer(async (request, response) => {
    const { traceId, spans } = await json(request);
    Object.assign(stored.spans, spans);
    if (traceId) writeFileSync(join('.genkit/traces', traceId), JSON.stringify({ traceId, ...stored }));
    response.end();
  });
  await once(telemetry.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void telemetry.close());
  enter((await runningApp({ GENKIT_TELEMETRY_SERVER: `http://127.0.0.1:${telemetry.address().port}` })).cwd);
  mkdirSync('.genkit/traces');
  const { rows } = await evaluate({ dataset: ['Oslo'], target: 'weatherAgent' });
  expect(rows[0].evalCase.intermediate_events).toHaveLength(2);
});

test("eval:flow gives the input that genkit-tools.conf.js extracts to the app's evaluator, called by its older name", async () => {
  const cwd = project();
  const rules = `{ actionRef: '/flow/qaFlow', extractors: { input: () => 'Reworded' } }`;
  writeFileSync(join(cwd, 'genkit-tools.conf.js'), `module.exports = { evaluators: [${rules}] };`);
  const args = ['eval:flow', 'qaFlow', '["Do cats sleep?"]', '-e', 'genkit/regex', '-o', '-'];
  const { stdout } = await runCli([...args, '--', process.execPath, 'app.mjs'], { cwd });
  expect(JSON.parse(stdout)).toMatchObject([{ input: 'Reworded', metrics: [{ rationale: 'Reworded' }] }]);
});
