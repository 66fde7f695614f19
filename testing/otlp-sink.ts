import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { afterEach, beforeEach, onTestFinished } from 'vitest';
import { flush, setupTracing, shutdown } from '../instrumentation/index.ts';
import { tracesIn } from './corpus.ts';

/** A local server that keeps what an instrumented app sends. `statuses` are the answers to its first requests. */
export async function startSink(statuses = []) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = await buffer(request);
    const body = request.headers['content-encoding'] === 'gzip' ? gunzipSync(raw) : raw;
    const status = statuses.shift() ?? 200;
    if (status === 'silence') return;
    if (status === 200) requests.push({ path: request.url, headers: request.headers, body });
    response.writeHead(status, { 'content-type': 'application/json' }).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  const isFeedback = ({ path }) => path.endsWith('/api/feedback');
  const traces = () => {
    const exports = requests.filter((request) => !isFeedback(request));
    return [...tracesIn(exports.map(({ body }) => ({ signal: 'traces', json: true, body }))).values()];
  };
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close,
    traces,
    spans: () =>
      traces().flatMap(({ spans }) =>
        spans.map((span) => ({ ...span, attributes: Object.fromEntries(span.attributes) })),
      ),
    feedback: () => requests.filter(isFeedback).map(({ body }) => JSON.parse(body.toString())),
  };
}

/** Exports each test's spans to a sink. Gives a function that flushes and reads them. */
export function traceEachTest(options = {}) {
  let sink: Awaited<ReturnType<typeof startSink>>;
  beforeEach(async () => {
    sink = await startSink();
    setupTracing({ endpoint: sink.url, ...options });
  });
  afterEach(shutdown);
  return async () => {
    await flush();
    return sink.spans();
  };
}

/** Runs Node in the package's folder, where `tracegrade/instrumentation` is the built module. */
export function runNode(args, env = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('OTEL_'));
  const options = { cwd: join(import.meta.dirname, '..'), env: { ...Object.fromEntries(inherited), ...env } };
  return new Promise((resolve) => {
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}
