import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { textOf } from '../model/content.ts';
import { runCli, startCli } from '../testing/cli.ts';
import { scratchDatabase, scratchFolder } from '../testing/databases.ts';
import { startTestServer } from '../testing/server.ts';
import { flowSpans } from '../testing/spans.ts';

const runs = ['a', 'b'].map((label) => flowSpans({ flow: 'old', attributes: { 'tracegrade.label': label } }));
const cwd = scratchFolder();
const database = await scratchDatabase();

async function withServer(roles, use) {
  const server = await startTestServer({ database, flags: { roles } });
  await use(server).finally(server.stop);
}

beforeAll(() => {
  writeFileSync(
    join(cwd, 'genkit-tools.conf.js'),
    `const output = (trace) => { console.log('seen'); return 'From ' + trace.displayName; };
     module.exports = { evaluators: [{ actionRef: '/flow/old', extractors: { output } }] };`,
  );
});
afterAll(() => database.remove());

test('applies new rules to the traces that match, and a server without the rules shows the result', async () => {
  await withServer(undefined, (server) => server.settle(runs.flat()));
  const { databaseUrl = '', data = '' } = database.options;
  const env = { TRACEGRADE_DATABASE_URL: databaseUrl, TRACEGRADE_DATA: data };
  const result = await runCli(['traces:reprocess', '--label', 'a'], { cwd, env });
  expect(result).toMatchObject({ code: 0, stdout: 'Reprocessed 1 trace.\n', stderr: 'seen\n' });
  await withServer('api', async (server) => {
    const traces = await Promise.all(runs.map(([{ traceId }]) => server.trace(traceId)));
    expect(traces.map(({ evalCase }) => textOf(evalCase.response))).toEqual(['From old', 'We open at nine.']);
  });
});

test('says that the server has another config, and cancels on Ctrl+C', () =>
  withServer('api', async ({ url, client }) => {
    const cli = startCli(['traces:reprocess', '--url', url], { cwd });
    await expect.poll(async () => (await client.getStatus()).backlog).toBe(2);
    expect(await cli.kill('SIGINT')).toBe(1);
    expect(cli.output.stderr).toMatch(/runs with no config file, not with .*genkit-tools.conf.js/);
    expect(cli.output.stderr).toContain('Cancelled after 0 of 2 traces.');
    expect((await client.getStatus()).backlog).toBe(0);
  }));
