import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:http2';
import { deflateSync, gzipSync } from 'node:zlib';
import { Client, credentials, status } from '@grpc/grpc-js';
import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { describe, expect, onTestFinished, test } from 'vitest';
import { encodeRequest } from '../otlp/json.ts';
import { POSTGRES_URL } from '../testing/databases.ts';
import { databaseForTest } from '../testing/faults.ts';
import { startProxy } from '../testing/proxy.ts';
import { serverForSuite, startTestServer } from '../testing/server.ts';
import { flowSpans, newId, otlpJson } from '../testing/spans.ts';
import { storedTrace } from '../testing/stored.ts';

const server = serverForSuite();

const MiB = 2 ** 20;
const PROTOBUF = { 'content-type': 'application/x-protobuf' };
const method = (name) => `/opentelemetry.proto.collector.${name.toLowerCase()}.v1.${name}Service/Export`;
const protobufOf = (spans) => encodeRequest('traces', otlpJson(spans)).request;
const oneBadSpan = (traceId) => [...flowSpans({ traceId }), { traceId, spanId: 'ab' }];

function callGrpc(name, message, { port = server.grpcPort, ...options } = {}) {
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure(), options);
  const raw = (bytes) => bytes;
  return new Promise((resolve) => {
    client.makeUnaryRequest(method(name), raw, raw, message, (error, reply) => resolve(error ?? reply));
  }).finally(() => client.close());
}

test('every real exporter stores the same trace', async () => {
  const url = `${server.url}/v1/traces`;
  const exporters = ['none', 'gzip'].flatMap((compression) => [
    new JsonExporter({ url, compression }),
    new ProtobufExporter({ url, compression }),
    new GrpcExporter({ url: `http://localhost:${server.grpcPort}`, compression }),
  ]);
  const stored = [];
  const startTime = Date.now();
  for (const exporter of exporters) {
    const traceId = newId();
    const provider = new BasicTracerProvider({
      idGenerator: { generateTraceId: () => traceId, generateSpanId: () => '00000000000000ab' },
      spanProcessors: [new BatchSpanProcessor(exporter)],
    });
    const parent = trace.setSpanContext(ROOT_CONTEXT, {
      traceId,
      spanId: 'f'.repeat(16),
      traceFlags: 1,
      isRemote: true,
    });
    const attributes = { ...flowSpans({ prompt: 'Olá 👋' })[0].attributes, n: [-1, 0.5], nan: Number.NaN, on: true };
    const span = provider.getTracer('app', '1').startSpan('chat', { attributes, startTime }, parent);
    span
      .addEvent('e', { a: 1 }, startTime)
      .setStatus({ code: 1 })
      .end(startTime + 5);
    await provider.shutdown();
    await server.idle();
    const [{ traceId: _, ...rest }] = (await storedTrace(server, traceId)).spans;
    const { prompt, response } = (await server.trace(traceId)).evalCase;
    stored.push({ ...rest, prompt, response });
  }
  expect(stored[0]).toMatchObject({ remoteParent: true, status: 'ok', prompt: { parts: [{ text: 'Olá 👋' }] } });
  expect(stored).toEqual(exporters.map(() => stored[0]));
});

describe('HTTP', () => {
  test.each([
    ['/v1/traces', { 'content-type': 'Application/JSON; charset=utf-8' }, (body) => body],
    ['/v1/traces', { 'content-encoding': 'deflate' }, deflateSync],
    ['/otel/v1/traces', { 'content-encoding': 'gzip' }, gzipSync],
  ])('%s takes %j', async (path, headers, encode) => {
    const traceId = newId();
    const response = await server.post(path, encode(JSON.stringify(otlpJson(flowSpans({ traceId })))), headers);
    expect([response.status, await response.text()]).toEqual([200, '{}']);
    expect((await storedTrace(server, traceId)).spans).toHaveLength(2);
  });

  test.each(['traces', 'logs', 'metrics'])('an empty request for %s succeeds', async (signal) => {
    const response = await server.post(`/v1/${signal}`, '', PROTOBUF);
    expect([response.status, await response.text()]).toEqual([200, '']);
  });

  test('reports a bad span as partial success', async () => {
    const response = await server.post('/v1/traces', JSON.stringify(otlpJson(oneBadSpan(newId()))));
    const partialSuccess = { rejectedSpans: '1', errorMessage: expect.stringContaining('span id') };
    expect([response.status, await response.json()]).toEqual([200, { partialSuccess }]);
  });

  test.each([
    [400, 3, 'not JSON', {}, () => '{'],
    [400, 3, 'cannot decompress', { 'content-encoding': 'gzip' }, () => gzipSync('{}').subarray(0, 12)],
    [413, 8, 'over 64 MiB', {}, () => Buffer.alloc(64 * MiB + 1)],
    [
      413,
      8,
      'over 64 MiB',
      { 'content-encoding': 'gzip' },
      () => Buffer.concat(Array(999).fill(gzipSync(Buffer.alloc(MiB)))),
    ],
    [415, 12, 'Content-Type', { 'content-type': 'text/plain' }, () => '{}'],
    [415, 12, 'gzip or deflate', { 'content-encoding': 'br' }, () => '{}'],
  ])('answers %i with code %i: %s %j', async (httpStatus, code, message, headers, body) => {
    const response = await server.post('/v1/traces', body(), headers);
    expect([response.status, await response.json()]).toEqual([
      httpStatus,
      { code, message: expect.stringContaining(message) },
    ]);
  });

  test('refuses protobuf in protobuf', async () => {
    const response = await server.post('/v1/traces', Buffer.of(10, 99), PROTOBUF);
    expect([response.status, response.headers.get('content-type')]).toEqual([400, PROTOBUF['content-type']]);
    expect((await response.text()).slice(0, 3)).toBe('\x08\x03\x12');
  });

  test('stores nothing of a body that was cut off', async () => {
    const traceId = newId();
    const call = request(`${server.url}/v1/traces`, { method: 'POST', headers: PROTOBUF }).on('error', () => {});
    await new Promise((written) => call.write(protobufOf(flowSpans({ traceId })), written));
    call.destroy();
    await server.settle(flowSpans());
    expect((await storedTrace(server, traceId)).spans).toEqual([]);
  });
});

describe('gRPC', () => {
  test('takes logs, a message over 4 MiB, and metrics', async () => {
    const traceId = newId();
    const logRecords = [{ traceId, body: { stringValue: 'x'.repeat(5 * MiB) } }];
    const logs = encodeRequest('logs', { resourceLogs: [{ scopeLogs: [{ logRecords }] }] }).request;
    expect(await callGrpc('Logs', logs)).toEqual(Buffer.of());
    expect(await callGrpc('Metrics', logs)).toEqual(Buffer.of());
    expect((await storedTrace(server, traceId)).logs).toHaveLength(1);
  });

  test('reports a bad span as partial success', async () => {
    const traceId = newId();
    const reply = await callGrpc('Trace', protobufOf(oneBadSpan(traceId)));
    expect([reply[0], reply[2], reply[3], String(reply)]).toEqual([10, 8, 1, expect.stringContaining('span id')]);
    expect((await storedTrace(server, traceId)).spans).toHaveLength(2);
  });

  test.each([
    ['INVALID_ARGUMENT', 'Trace', 3, {}],
    ['UNIMPLEMENTED', 'Profiles', 3, {}],
    ['RESOURCE_EXHAUSTED', 'Trace', 64 * MiB + 1, {}],
    ['RESOURCE_EXHAUSTED', 'Trace', 64 * MiB + 1, { 'grpc.default_compression_algorithm': 2 }],
  ])('answers %s to %s of %i bytes %j', async (code, name, size, options) => {
    const error = await callGrpc(name, Buffer.alloc(size, 255), options);
    expect([status[error.code], error.metadata.get('grpc-status-details-bin')]).toEqual([code, []]);
  });

  test('unfinished streams are turned away once the budget is full, and give it back when they end', async () => {
    const session = connect(`http://127.0.0.1:${server.grpcPort}`, { maxSessionMemory: 1000 });
    onTestFinished(() => session.destroy());
    const refusals = [];
    const part = Buffer.alloc(4 * MiB);
    for (let i = 0; i < 30; i++) {
      const stream = session.request({
        ':method': 'POST',
        ':path': method('Trace'),
        'content-type': 'application/grpc',
      });
      stream
        .on('response', (headers) => refusals.push(headers))
        .on('error', () => {})
        .write(part);
    }
    await expect
      .poll(() => refusals.filter((headers) => /overloaded/.test(headers['grpc-message'])).length)
      .toBeGreaterThan(10);
    expect(refusals[0]).toMatchObject({ 'grpc-status': '14', 'google.rpc.retryinfo-bin': 'CgIIAQ==' });
    expect(atob(refusals[0]['grpc-status-details-bin'])).toContain('google.rpc.RetryInfo\x12\x04\x0a\x02\x08\x01');
    session.destroy();
    await expect.poll(() => callGrpc('Trace', protobufOf(flowSpans({ prompt: 'x'.repeat(MiB) })))).toEqual(Buffer.of());
  });

  test('an idle connection is told to go away when the server stops', async () => {
    const other = await startTestServer({ flags: { roles: 'collector' } });
    const session = connect(`http://127.0.0.1:${other.grpcPort}`);
    await once(session, 'remoteSettings');
    const [[code]] = await Promise.all([once(session, 'goaway'), other.stop()]);
    expect(code).toBe(0);
  });

  test('a named port that is taken stops the start', async () => {
    await expect(
      startTestServer({ flags: { grpcPort: server.grpcPort, roles: 'collector' }, database: await databaseForTest() }),
    ).rejects.toThrow('--grpc-port');
  });
});

test.skipIf(!POSTGRES_URL)('senders are told to retry while the database is away, and then succeed', async () => {
  const proxy = await startProxy((await databaseForTest('postgres')).options.databaseUrl);
  const database = { options: { databaseUrl: proxy.url } };
  const proxied = await startTestServer({ database, flags: { roles: 'collector' } });
  onTestFinished(proxied.stop);
  await proxied.send(flowSpans());

  proxy.cut();
  const traceId = newId();
  const body = protobufOf(flowSpans({ traceId }));
  const refused = await proxied.post('/v1/traces', body, PROTOBUF);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  expect(await callGrpc('Trace', body, { port: proxied.grpcPort })).toMatchObject({ code: status.UNAVAILABLE });

  proxy.mend();
  expect((await proxied.post('/v1/traces', body, PROTOBUF)).status).toBe(200);
  expect((await storedTrace(proxied, traceId)).spans).toHaveLength(2);
});
