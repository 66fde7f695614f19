import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { createClient } from '../model/api/client.ts';
import { loadConfig, parseConfig } from '../server/config.ts';
import { resolveOptions } from '../server/options.ts';
import { startServer } from '../server/start.ts';
import { scratchDatabase, scratchFolder } from './databases.ts';
import { otlpJson } from './spans.ts';

const QUICK = {
  quietMs: 30,
  gatherMs: 20,
  incompleteQuietMs: 400,
  longestMs: 5000,
  paidQuietMs: 60,
  paidIncompleteQuietMs: 500,
  alertEveryMs: 200,
  redeliveryMs: 50,
};

/**
 * A real server on a scratch database, whose traces settle quickly. Its threads run from `dist/`, so build first.
 * `config` is an object, or the source of a config file where user code must be loaded by another thread.
 */
export async function startTestServer({ engine, config = {}, flags = {}, times = {}, database } = {}) {
  const scratch = database ?? (await scratchDatabase(engine));
  const loaded = typeof config === 'string' ? await loadConfig(writeConfig(config)) : parseConfig(config);
  const logged = [];
  const record = (level) => (fields, message) => logged.push({ level, message, ...fields });
  const server = await startServer({
    options: resolveOptions({ port: 0, grpcPort: 0, ...scratch.options, ...flags }, loaded, {}),
    config: loaded,
    timing: { ...QUICK, ...times },
    log: { info: record('info'), warn: record('warn'), error: record('error') },
  });
  const stop = async () => {
    await server.stop();
    if (!database) await scratch.remove();
  };
  return { ...server, ...callsTo(server.url), db: server.services.db, database: scratch, logged, stop };
}

/** One server for a whole suite. The object is filled in before its first test. */
export function serverForSuite(options) {
  const server = {};
  beforeAll(async () => Object.assign(server, await startTestServer(await options?.())) && undefined);
  afterAll(() => server.stop?.());
  return server;
}

/** What tests do with a server at `url`. */
export function callsTo(url, key) {
  const client = createClient({ url, key });
  const post = (path, body, headers) =>
    fetch(url + path, {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }), ...headers },
    });
  // Unlike `expect.poll`, this also works in a `beforeAll`.
  const idle = () => vi.waitFor(async () => expect((await client.getStatus()).backlog).toBe(0), { timeout: 30_000 });
  const send = async (spans, resource) => {
    const response = await post('/v1/traces', JSON.stringify(otlpJson(spans, resource)));
    expect(await response.text()).toBe('{}');
  };
  const allTraces = async (filter, limit = 1000, after = undefined) => {
    const { traces, cursor } = await client.listTraces({ filter, query: { limit, cursor: after } });
    return cursor ? traces.concat(await allTraces(filter, limit, cursor)) : traces;
  };
  return {
    allTraces,
    client,
    post,
    idle,
    send,
    /** Sends spans, and waits until all work is done. */
    settle: (spans, resource) => send(spans, resource).then(idle),
    trace: (traceId) => client.getTrace({ params: { traceId } }),
  };
}

function writeConfig(source) {
  const file = join(scratchFolder(), 'tracegrade.config.ts');
  writeFileSync(file, source);
  return file;
}
