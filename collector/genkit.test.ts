import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../testing/databases.ts';
import { serverForSuite } from '../testing/server.ts';
import { newId } from '../testing/spans.ts';
import { storedTrace } from '../testing/stored.ts';

const server = serverForSuite();

async function runApp(calls, env) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{}');
  const script = join(import.meta.dirname, '../testing/genkit-app/run.mjs');
  const app = spawn(process.execPath, [script, JSON.stringify(calls)], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void app.kill('SIGKILL'));
  let printed = '';
  app.stdout.on('data', (text) => {
    printed += text;
  });
  await expect.poll(() => printed).toMatch(/traces: .*\n/);
  return JSON.parse(/traces: (.*)/.exec(printed)[1]);
}

const settled = (traceId) => expect.poll(() => server.trace(traceId).catch(() => ({})));
const said = (text) => ({ parts: [{ text }] });

test('a real app in development needs only GENKIT_TELEMETRY_SERVER', async () => {
  const [rag, agent, failed] = await runApp(
    [
      ['qaFlow', 'Do cats sleep?'],
      ['weatherAgent', 'Oslo'],
      ['qaFlow', 'Please fail'],
    ],
    { GENKIT_ENV: 'dev', GENKIT_ENABLE_REALTIME_TELEMETRY: 'true', GENKIT_TELEMETRY_SERVER: server.url },
  );
  await settled(rag).toMatchObject({
    flow: 'qaFlow',
    usage: { input: 12, output: 5 },
    evalCase: {
      prompt: said('Do cats sleep?'),
      response: said('Fact: Cats sleep for most of the day.'),
      context: expect.arrayContaining([expect.objectContaining({ text: expect.stringContaining('Cats sleep') })]),
    },
  });
  await settled(agent).toMatchObject({
    evalCase: { response: said('It is sunny in Oslo.'), intermediate_events: [{}, {}] },
  });
  await settled(failed).toMatchObject({ evalCase: { response: null, error: expect.stringContaining('overloaded') } });
});

test('the production set-up loses no span of 100 concurrent flows', async () => {
  const calls = Array.from({ length: 100 }, (_, i) => ['qaFlow', `Do owls blink ${i} times?`]);
  const traceIds = await runApp(calls, { OTEL_EXPORTER_OTLP_ENDPOINT: server.url, OTEL_SERVICE_NAME: 'zoo' });
  await server.idle();
  expect(new Set(traceIds).size).toBe(100);
  for (const [i, traceId] of traceIds.entries()) {
    const { service, evalCase, spans } = await server.trace(traceId);
    expect([service, evalCase.input, spans.length]).toEqual(['zoo', calls[i][1], 5]);
  }
});

const post = (traceId, spans) => server.post('/api/traces', JSON.stringify({ traceId, spans }));

test('keeps times, events, links and status, and never the record of a start', async () => {
  const [traceId, spanId] = [newId(), newId(8)];
  const started = { displayName: 'step', startTime: 1_790_000_000_000.123, endTime: 0, spanKind: 'INTERNAL' };
  await post(traceId, { [spanId]: started });
  expect((await storedTrace(server, traceId)).spans).toEqual([]);
  const ended = {
    ...started,
    endTime: 1_790_000_000_002.5,
    attributes: { list: [1, 0.5, 'a'] },
    instrumentationLibrary: { name: 'genkit-tracer', version: 'v1' },
    status: { code: 2, message: 'no' },
    links: [{ context: { traceId, spanId } }],
    timeEvents: { timeEvent: [{ time: 1_790_000_000_001, annotation: { description: 'e', attributes: { a: true } } }] },
  };
  await post(traceId, { [spanId]: ended });
  await post(traceId, { [spanId]: started });
  expect((await storedTrace(server, traceId)).spans).toMatchObject([
    {
      name: 'step',
      kind: 'internal',
      startNs: 1_790_000_000_000_123_000n,
      endNs: 1_790_000_000_002_500_000n,
      attributes: new Map([['list', [1, 0.5, 'a']]]),
      scope: { name: 'genkit-tracer', version: 'v1' },
      status: 'error',
      statusMessage: 'no',
      links: [{ traceId, spanId }],
      events: [{ name: 'e', timeNs: 1_790_000_000_001_000_000n, attributes: new Map([['a', true]]) }],
    },
  ]);
});

test('rejects bad spans alone, and refuses what is not TraceData', async () => {
  const traceId = newId();
  const deep = JSON.parse(`${'['.repeat(500)}${']'.repeat(500)}`);
  const spans = {
    [newId(8)]: { endTime: 1 },
    short: { endTime: 1 },
    [newId(8)]: { endTime: 1, attributes: { deep } },
    x: 3,
  };
  expect(await (await post(traceId, spans)).json()).toMatchObject({ partialSuccess: { rejectedSpans: '3' } });
  expect((await storedTrace(server, traceId)).spans).toHaveLength(1);
  expect((await post(traceId, [])).status).toBe(400);
  expect((await server.post('/api/traces', '{}', { 'content-type': 'text/plain' })).status).toBe(415);
});

test("takes Genkit's logs, which call any number an integer", async () => {
  const traceId = newId();
  const logRecords = [{ traceId, body: { intValue: 0.5 } }];
  await server.post('/api/otlp', JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }));
  expect((await storedTrace(server, traceId)).logs).toMatchObject([{ body: 0.5 }]);
});
