import { setTimeout as sleep } from 'node:timers/promises';
import { median, millisecondsOf, percentile } from '../harness/figures.ts';
import { query } from '../harness/postgres.ts';
import { peakMegabytes } from '../harness/processes.ts';
import { type Group, type Run, shared } from '../harness/run.ts';
import { sendPaced } from '../harness/senders.ts';
import {
  checkCount,
  ingest,
  type Server,
  startCli,
  withEmptyServer,
  withEngine,
  withServer,
} from '../harness/server.ts';
import { type Load, loadOf, makeBatches, type Phases, protobufOfRun, replays } from '../harness/traffic.ts';
import { send } from '../load.ts';
import { genkitRate } from '../peers/genkit.ts';
import { type PythonServer, pythonServerRate } from '../peers/python-servers.ts';

/** The spans a second that end up stored, reconstructed, scored and searchable. */
export async function endToEndRate(server: Server, { warmUp, timed }: Phases<Load>): Promise<number> {
  const scored = async (): Promise<number> =>
    (await server.api.getStats()).metrics.find(({ metric }) => metric === 'responded')?.count ?? 0;
  await ingest(server, warmUp);
  const before = await scored();
  const ms = await ingest(server, timed);
  checkCount('scored traces', (await scored()) - before, timed.traces);
  const [{ traceId, prompt } = { traceId: '', prompt: '' }] = (await server.api.listTraces()).traces;
  const { traces } = await server.api.listTraces({ filter: { search: prompt?.split(' ', 5).join(' ') } });
  if (!traces.some((found) => found.traceId === traceId)) throw new Error('A search did not find the newest trace.');
  return (1000 * timed.spans) / ms;
}

export const onPostgres = shared((run: Run) =>
  withEngine(run, 'Postgres', (at) =>
    withServer(run, { at }, async (server) => {
      const { url } = at as { url: string };
      const size = async (): Promise<number> => Number(await query(url, 'select pg_database_size(current_database())'));
      const phases = protobufOfRun(run);
      const empty = await size();
      const rate = await endToEndRate(server, phases);
      return { rate, disk: (await size()) - empty, received: phases.warmUp.bytes + phases.timed.bytes };
    }),
  ),
);

export const onEmbedded = shared((run: Run) =>
  withEngine(run, 'embedded', async (at) => ({
    at,
    rate: await withServer(run, { at }, (server) => endToEndRate(server, protobufOfRun(run))),
  })),
);

export const pipeline: Group = {
  summary: "Stored, reconstructed, scored and searchable, against Genkit's server, which only stores",
  async *measure(run) {
    const genkit = { name: 'Genkit', value: await genkitRate(run) };
    const { rate, disk, received } = await onPostgres(run);
    yield { what: 'Postgres', value: rate, unit: 'spans/s', against: { ...genkit, goal: { least: 2 } } };
    const embedded = await onEmbedded(run);
    yield { what: 'Embedded', value: embedded.rate, unit: 'spans/s', against: { ...genkit, goal: { least: 0.8 } } };
    const against = { name: 'received', value: received / 1e6, goal: { most: 1 } };
    yield { what: 'Disk on Postgres, indexes included', value: disk / 1e6, unit: 'MB', against };
  },
};

export function againstPeer(peer: PythonServer): Group {
  return {
    summary: `Stored, reconstructed, scored and searchable, against ${peer.name} storing in the same Postgres`,
    async *measure(run) {
      const theirs = { name: peer.name, value: await pythonServerRate(run, peer) };
      const [postgres, embedded] = [await onPostgres(run), await onEmbedded(run)];
      yield { what: 'Postgres', value: postgres.rate, unit: 'spans/s', against: { ...theirs, goal: { least: 60 } } };
      yield { what: 'Embedded', value: embedded.rate, unit: 'spans/s', against: { ...theirs, goal: { least: 25 } } };
    },
  };
}

const LATENCY_SECONDS = 12;
// Asking sooner or more often would be a load of its own. Both can only make a delay look longer.
const FIRST_LOOK_MS = 1000;
const LOOK_EVERY_MS = 100;

export const latency: Group = {
  summary: 'From a root being acknowledged to its scores being readable, on Postgres at half of full load',
  async *measure(run) {
    const spansPerSecond = (await onPostgres(run)).rate / 2;
    const { warmUp, timed } = protobufOfRun(run);
    const seconds = LATENCY_SECONDS * Math.max(0.25, run.bench.size);
    const count = Math.ceil((seconds * spansPerSecond * timed.traces) / timed.spans);
    const batches = makeBatches(`${run.seed}/latency`, { count });
    const { requests } = loadOf(batches);
    const delays: number[] = [];
    await withEmptyServer(run, 'Postgres', async (server) => {
      const untilScored = async (traceId: string): Promise<void> => {
        await sleep(FIRST_LOOK_MS);
        const scored = async (): Promise<boolean> =>
          (await server.api.getTrace({ params: { traceId } })).scores.length > 0;
        await server.child.until('a score', scored, { everyMs: LOOK_EVERY_MS });
      };
      const onAcknowledged = async (at: number): Promise<void> => {
        const root = batches[at]?.find(({ parentSpanId }) => !parentSpanId);
        if (root) delays.push(await millisecondsOf(() => untilScored(root.traceId)));
      };
      await ingest(server, warmUp);
      await sendPaced(server.tracesUrl, requests, { spansPerSecond, onAcknowledged });
    });
    yield { what: 'Load', value: spansPerSecond, unit: 'spans/s' };
    yield { what: 'Median', value: median(delays), unit: 'ms' };
    yield { what: 'p99', value: percentile(delays, 0.99), unit: 'ms', goal: { most: 2000 } };
  },
};

export const memory: Group = {
  summary: 'The whole server on Postgres, with 256 connections that send batches as fast as they can',
  async *measure(run) {
    const requests = replays(protobufOfRun(run).timed, run.seed);
    const options = { concurrency: 256, maxSeconds: 40 * Math.max(0.25, run.bench.size), reconnect: true };
    const { peak, retries } = await withEmptyServer(run, 'Postgres', async (server) => {
      const { retries } = await send(server.tracesUrl, requests, options);
      return { retries, peak: peakMegabytes(server.child) };
    });
    yield { what: 'Peak resident memory', value: peak, unit: 'MB', goal: { most: 500 } };
    yield {
      what: 'Turned away, which shows that it was overloaded',
      value: retries,
      unit: 'requests',
      goal: { least: 1 },
    };
  },
};

export const start: Group = {
  summary: 'Starting',
  async *measure(run) {
    const ready = await withServer(run, await onEmbedded(run), async ({ readyMs }) => readyMs);
    yield { what: 'To ready, on existing embedded data', value: ready, unit: 'ms', goal: { most: 2000 } };
    const times: number[] = [];
    while (times.length < 5) times.push(await millisecondsOf(() => startCli(run, ['--help']).finished()));
    yield { what: '`--help`', value: median(times), unit: 'ms', goal: { most: 150 } };
  },
};
