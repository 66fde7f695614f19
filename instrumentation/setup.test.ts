import { describe, expect, test } from 'vitest';
import { runNode, startSink } from '../testing/otlp-sink.ts';

const PRELUDE = `
  import * as api from '@opentelemetry/api';
  import * as sdk from '@opentelemetry/sdk-trace-base';
  import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
  import { feedback, flow, flush, setupTracing, spanProcessor, step, targetOf, withScope } from 'tracegrade/instrumentation';
  const echo = flow('echo', (value) => value);
`;

function runScript(sink, script, env = {}) {
  const args = ['--expose-gc', '--input-type=module', '--eval', PRELUDE + script];
  return runNode(args, { OTEL_EXPORTER_OTLP_ENDPOINT: sink.url, ...env });
}

describe.each([
  ['running out of work', '', 0],
  ['process.exit', 'process.exit(3)', 3],
  ['an uncaught error', 'throw new Error("crash")', 1],
])('after %s', (_name, ending, exitCode) => {
  test('a burst, feedback and unfinished calls all arrive, though the server is busy at first', async () => {
    const sink = await startSink([503]);
    const { code } = await runScript(
      sink,
      `setupTracing({ headers: { Authorization: 'Bearer k' } });
      for (let i = 0; i < 5000; i++) echo(i);
      flow('rated', () => feedback({ name: 'helpful', value: true, userId: 'u' }))();
      globalThis.unread = step('unread', async function* () {})();
      step('pending', () => new Promise(() => {}))();
      ${ending}`,
    );
    const spans = sink.spans();
    expect([code, spans.length]).toEqual([exitCode, 5003]);
    expect(spans.filter((span) => span.attributes['tracegrade.abandoned'])).toHaveLength(2);
    const { traceId } = spans.find((span) => span.name.endsWith('rated'));
    expect(sink.feedback()).toEqual([{ traceId, name: 'helpful', value: true, author: 'u', source: 'user' }]);
    expect(new Set(sink.requests.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer k']));
  });

  test('a server that is down costs only a warning', async () => {
    const sink = await startSink();
    await sink.close();
    const script = `setupTracing(); for (let i = 0; i < 2000; i++) echo(i); ${ending}`;
    const { code, stderr } = await runScript(sink, script, { OTEL_EXPORTER_OTLP_TIMEOUT: '500' });
    expect([code, stderr]).toEqual([exitCode, expect.stringMatching(/could not send .*ECONNREFUSED/)]);
  });
});

test('a request that times out is sent again', async () => {
  const sink = await startSink(['silence']);
  await runScript(sink, 'setupTracing(); echo(1)', { OTEL_EXPORTER_OTLP_TIMEOUT: '700' });
  expect(sink.spans()).toHaveLength(1);
});

test('a refused batch does not block the rest', async () => {
  const sink = await startSink([200, 400]);
  const { stderr } = await runScript(sink, 'setupTracing(); echo(1); echo(2); echo(3)', {
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '1',
  });
  expect(sink.spans().map((span) => span.attributes['tracegrade.input'])).toEqual(['1', '3']);
  expect(stderr).toContain('status 400');
});

test('a dropped stream is exported while the app runs on', async () => {
  const sink = await startSink();
  await runScript(
    sink,
    `setupTracing();
    step('dropped', function* () { yield 'a'; yield 'b'; })().next();
    for (let i = 0; i < 10; i++) { gc(); await new Promise((resolve) => setTimeout(resolve, 5)); }
    await flush();
    process.kill(process.pid, 'SIGKILL');`,
  );
  expect(sink.spans()).toMatchObject([{ attributes: { 'tracegrade.output': '"a"', 'tracegrade.abandoned': true } }]);
});

test('large values go in requests of bounded size', async () => {
  const sink = await startSink();
  await runScript(sink, `setupTracing(); for (let i = 0; i < 8; i++) echo('x'.repeat(900_000))`);
  expect(sink.spans()).toHaveLength(8);
  for (const { body } of sink.requests) expect(body.length).toBeLessThan(4_000_000);
});

test('honours the OTEL variables, after its options', async () => {
  const sink = await startSink();
  await runScript(
    sink,
    `setupTracing({ serviceVersion: '2' }); echo('SECRET'); feedback({ traceId: 'a', name: 'n', value: 1 })`,
    {
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${sink.url}/prefix/v1/traces`,
      OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Bearer%20k',
      OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
      OTEL_SERVICE_NAME: 'shop',
      OTEL_RESOURCE_ATTRIBUTES: 'service.version=1,team=web',
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'NO_CONTENT',
    },
  );
  expect(sink.requests.map(({ path, headers }) => [path, headers.authorization]).sort()).toEqual([
    ['/prefix/api/feedback', 'Bearer k'],
    ['/prefix/v1/traces', 'Bearer k'],
  ]);
  const [{ resource, attributes }] = sink.spans();
  expect(Object.fromEntries(resource)).toMatchObject({ 'service.name': 'shop', 'service.version': '2', team: 'web' });
  expect(JSON.stringify(attributes)).not.toContain('SECRET');
});

test.each([
  ['{ sampleRatio: 0.5 }', {}],
  ['', { OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.5' }],
  ['', { OTEL_TRACES_SAMPLER: 'traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.5' }],
])('samples whole traces, but keeps every evaluation run: %s %o', async (options, env) => {
  const sink = await startSink();
  const script = `setupTracing(${options});
    const outer = flow('outer', echo);
    for (let i = 0; i < 100; i++) { outer(i); await targetOf(outer).run(i, { label: 'run' }); }`;
  await runScript(sink, script, env);
  const sampled = sink.spans().filter((span) => !span.attributes['tracegrade.label']);
  expect(sink.spans().length - sampled.length).toBe(200);
  expect(sampled.length).toBeLessThan(200);
  expect(new Set(sampled.map((span) => span.traceState))).toEqual(new Set(['ot=th:8']));
  expect(new Set(sink.traces().map((trace) => trace.spans.length))).toEqual(new Set([2]));
});

test.each([
  [{ OTEL_SDK_DISABLED: 'true' }, /^$/],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'localhost:1' }, /endpoint must be a URL/],
])('with %o the app works and nothing is sent', async (env, warning) => {
  const sink = await startSink();
  const script = `setupTracing(); feedback(null); console.log(flow('a', flow('b', (_, { auth }) => auth))(0, { auth: 'me' }))`;
  expect(await runScript(sink, script, env)).toEqual({
    code: 0,
    stdout: 'me\n',
    stderr: expect.stringMatching(warning),
  });
  expect(sink.requests).toEqual([]);
});

const registerOwn = (processors = '') => `
  const memory = new sdk.InMemorySpanExporter();
  const provider = new sdk.BasicTracerProvider({ spanProcessors: [new sdk.SimpleSpanProcessor(memory), ${processors}] });
  const kept = [
    api.trace.setGlobalTracerProvider(provider),
    api.context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable()),
  ];`;
const SET_UP = `setupTracing(); const library = api.trace.getTracer('library');`;
const SERVE = `
  const inSpan = (name, work) => library.startActiveSpan(name, (span) => { work(); span.end(); });
  withScope({ userId: 'u' }, () => inSpan('GET', flow('outer', () => inSpan('db', echo))));
  console.log(JSON.stringify([kept, memory.getFinishedSpans().length]));`;

test.each([
  ['before', registerOwn() + SET_UP],
  ['after', SET_UP + registerOwn()],
])("an app's provider, registered %s, gets every span, and we get a whole tree", async (_when, setUp) => {
  const sink = await startSink();
  expect((await runScript(sink, setUp + SERVE)).stdout).toBe('[[true,true],4]\n');
  const spans = sink.spans();
  expect(spans).toMatchObject([
    { remoteParent: true, attributes: { 'user.id': 'u' } },
    { parentSpanId: spans[0].spanId, remoteParent: false },
  ]);
});

test("our processor exports all of an app's spans, with their scope", async () => {
  const sink = await startSink();
  await runScript(sink, `${registerOwn('spanProcessor()')} const library = api.trace.getTracer('library'); ${SERVE}`);
  expect(sink.spans().map((span) => span.attributes['user.id'])).toEqual(['u', 'u', 'u', 'u']);
});

test('loads with require()', async () => {
  const { stdout } = await runNode(['--print', `require('tracegrade/instrumentation').step('s', () => 'ok')()`]);
  expect(stdout).toBe('ok\n');
});
