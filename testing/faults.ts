import { expect, onTestFinished, vi } from 'vitest';
import { readTotals, SteadyLoad } from '../bench/steady-load.ts';
import { startServing } from './cli.ts';
import { scratchDatabase } from './databases.ts';
import { callsTo } from './server.ts';
import { flowSpans, otlpJson } from './spans.ts';

// Everything here lasts until the end of the test that starts it.

/** Leases must run out and processes start, on a machine that may be busy. */
export const PATIENT = { timeout: 300_000 };
const WAIT = { timeout: 120_000, interval: 200 };

export async function databaseForTest(engine) {
  const database = await scratchDatabase(engine);
  onTestFinished(database.remove);
  return database;
}

export async function serveForTest(flags, options) {
  const server = await startServing(flags, options);
  onTestFinished(() => server.kill('SIGKILL'));
  return { ...server, ...callsTo(server.url) };
}

export function loadForTest({ url }) {
  const load = new SteadyLoad(url);
  onTestFinished(() => {
    load.url = undefined;
    return load.finish();
  });
  return load;
}

/**
 * Ends the load, and waits until the server has each acknowledged span once and has scored each trace. `also` is the
 * spans of one more trace that was sent.
 */
export async function expectNothingLost(load, server, { backlog = 0, also } = {}) {
  const { traces, spans } = await load.finish();
  expect(traces).toBeGreaterThan(0);
  const all = also ? traces + 1 : traces;
  const sent = { traces: all, scored: all, spans: spans + (also?.length ?? 0) };
  const check = async () => expect(await readTotals(server.url)).toEqual({ ...sent, backlog });
  await vi.waitFor(check, WAIT);
}

/** Checks that senders are told to retry, and that the probes say alive but not ready. */
export async function expectUnavailable(server) {
  const refused = await server.post('/v1/traces', JSON.stringify(otlpJson(flowSpans())));
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  expect([await statusOf(server, '/healthz'), await statusOf(server, '/readyz')]).toEqual([200, 503]);
}

export async function statusOf({ url }, path) {
  return (await fetch(url + path)).status;
}

/** Waits until the evaluator is at work. */
export async function someSettled({ client }) {
  const { traces } = await client.getStatus();
  await expect.poll(async () => (await client.getStatus()).traces, WAIT).toBeGreaterThan(traces);
}
