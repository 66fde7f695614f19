import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, startCli } from '../testing/cli.ts';
import { scratchFolder } from '../testing/databases.ts';
import { serverForSuite } from '../testing/server.ts';

const server = serverForSuite(() => ({
  config: `export default { extractors: { fixed: { context: () => ['ruled'] } } };`,
}));

const APP = `
  import { writeFileSync } from 'node:fs';
  import { flow } from 'tracegrade/instrumentation';
  console.log('noise');
  export const half = flow('half', async (value: number, { auth }) => {
    if (value === 13) throw new Error('unlucky');
    if (value === 99) await new Promise(() => writeFileSync('stuck', String(process.pid)));
    return auth ?? value / 2;
  });
  export const count = flow('count', function* () { yield 'a'; yield 'b'; });
  export const fixed = flow('fixed', () => 'answer');`;

function project(files = {}) {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries({ 'app.ts': APP, ...files })) writeFileSync(join(cwd, name), text);
  const options = { cwd, env: { TRACEGRADE_URL: server.url } };
  const read = (name) => JSON.parse(readFileSync(join(cwd, name), 'utf8'));
  return { cwd, options, read, run: (...args) => runCli(args, options) };
}

test('flow:run prints only the result, writes a falsy one, and has stored its trace', async () => {
  const { run, read } = project();
  const flags = ['--output', 'out.json', '-w', '--no-update-notification'];
  const { code, stdout, stderr } = await run(
    '--non-interactive',
    'flow:run',
    'half',
    '0',
    ...flags,
    '--',
    'npx',
    'tsx',
    'app.ts',
  );
  expect([code, stdout, read('out.json')]).toEqual([0, '0\n', 0]);
  const trace = await server.trace(/traces\/(\w+)/.exec(stderr)[1]);
  expect(trace).toMatchObject({ flow: 'half', label: expect.stringMatching(/^flow:run /) });
});

test('flow:run takes a target from the config, a context and streams', async () => {
  const { run } = project({
    'tracegrade.config.ts': `export default { targets: { mine: { module: 'app.ts', flow: 'half' } } };`,
  });
  const { stdout } = await run('flow:run', 'mine', '4', '--auth', '{"uid":1}', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ input: 4, output: { uid: 1 }, traceId: expect.any(String) });
  expect((await run('flow:run', 'count', '-s', '-m', 'app.ts')).stdout).toBe('"a"\n"b"\n"ab"\n');
});

test.each([
  [['half', '13', '-m', 'app.ts'], 'half failed: unlucky'],
  [['half', 'hello'], 'The input is not JSON'],
  [['half', '1', '-c', '[]'], '--context must be a JSON object'],
  [['half', '1'], 'no Genkit app is running here'],
  [['half', '1', '--', 'no-such-program'], 'could not be started'],
])('flow:run %j fails', async (args, message) => {
  const { code, stdout, stderr } = await project().run('flow:run', ...args);
  expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining(message)]);
});

test('flow:batchRun goes on past a failure, and stores every trace under the label', async () => {
  const { run, read } = project({ 'in.json': '[{"input": 2}, {"input": 13}, {"input": 2},]' });
  const args = ['half', 'in.json', '-m', 'app.ts', '--label', 'trial', '--output', 'out.json', '--json'];
  const { code, stdout, stderr } = await run('flow:batchRun', ...args);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Input 2 failed: unlucky')]);
  expect(read('out.json')).toEqual([
    { input: 2, output: 1 },
    { input: 13, error: 'unlucky' },
    { input: 2, output: 1 },
  ]);
  const traces = await Promise.all(JSON.parse(stdout).results.map(({ traceId }) => server.trace(traceId)));
  expect(traces.map(({ label }) => label)).toEqual(['trial', 'trial', 'trial']);
});

test("the server gives a trace's case under its extractor rules", async () => {
  const { traceId } = JSON.parse((await project().run('flow:run', 'fixed', '-m', 'app.ts', '--json')).stdout);
  const { cases } = await server.client.awaitCases({ body: { traceIds: ['1'.repeat(32), traceId] } });
  expect(cases).toMatchObject([{ extracted: ['context'], evalCase: { context: [{ text: 'ruled' }] } }]);
});

test('an interrupted batch ends its processes and fails', async () => {
  const { cwd, options, read } = project({ 'in.json': '[99]' });
  const cli = startCli(['flow:batchRun', 'half', 'in.json', '-m', 'app.ts'], options);
  await expect.poll(() => existsSync(join(cwd, 'stuck'))).toBe(true);
  expect([await cli.kill('SIGINT'), cli.output.stderr]).toEqual([1, expect.stringContaining('interrupted')]);
  expect(() => process.kill(read('stuck'), 0)).toThrow('ESRCH');
});

test("metrics:list has the config's metrics too", async () => {
  const { run } = project({
    'tracegrade.config.ts': `export default { metrics: [{ name: 'mine', score: () => 1 }] };`,
  });
  const metrics = JSON.parse((await run('metrics:list', '--json')).stdout);
  expect(metrics.at(-1)).toMatchObject({ name: 'mine', source: 'config' });
  expect((await run('metrics:list')).stdout).toMatch(/^faithfulness +built-in +0 to 1 +higher +judge/m);
});
