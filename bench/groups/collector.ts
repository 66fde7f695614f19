import { gzipSync } from 'node:zlib';
import { sql } from 'kysely';
import { splitByTrace } from '../../otlp/split.ts';
import { runCopies } from '../../store/connection/copy.ts';
import { type Copy, copyOf } from '../../store/connection/copy-format.ts';
import { type DatabaseLocation, openDatabase } from '../../store/connection/database.ts';
import { laneOf } from '../../store/queue/lanes.ts';
import { ensurePartitions } from '../../store/queue/partitions.ts';
import type { Sql } from '../../store/schema.ts';
import { type Figure, millisecondsOf } from '../harness/figures.ts';
import { type Group, type Run, shared, sized } from '../harness/run.ts';
import { CONNECTIONS, inParallel, sendGrpc, sendRaw } from '../harness/senders.ts';
import { checkCount, type Engine, type Server, withEngine, withServer } from '../harness/server.ts';
import { jsonOfRun, type Load, loadOf, mapPhases, type Phases, phasesOf, protobufOfRun } from '../harness/traffic.ts';
import { type ExportRequest, send } from '../load.ts';
import { genkitRate } from '../peers/genkit.ts';

/** Gives the milliseconds until the last request was acknowledged. */
type Sender = (server: Server, requests: ExportRequest[]) => Promise<number>;

const overHttp =
  (headers?: Record<string, string>): Sender =>
  async ({ tracesUrl }, requests) =>
    1000 * (await send(tracesUrl, requests, { headers, concurrency: CONNECTIONS })).seconds;

const protobufRate = shared((run: Run) => acknowledged(run, 'Postgres', protobufOfRun(run), overHttp()));

export const collector: Group = {
  summary: 'Durable ingest by the collector alone',
  async *measure(run) {
    const genkit = { name: 'Genkit', value: await genkitRate(run) };
    const onPostgres = { what: 'Postgres', value: (await protobufRate(run)).rate, unit: 'spans/s' };
    yield { ...onPostgres, against: { ...genkit, goal: { least: 7 } } };
    yield { ...onPostgres, against: { name: 'bare COPY', value: await copyRate(run), goal: { least: 0.6 } } };
    const { rate } = await acknowledged(run, 'embedded', protobufOfRun(run), overHttp());
    yield { what: 'Embedded', value: rate, unit: 'spans/s', against: { ...genkit, goal: { least: 2.5 } } };
  },
};

export const protocols: Group = {
  summary: 'Other ways to send, to the collector alone on Postgres',
  async *measure(run) {
    const against = { name: 'protobuf', value: (await protobufRate(run)).rate, goal: { least: 0.5 } };
    const gzipped = mapPhases(protobufOfRun(run), (load) => ({
      ...load,
      requests: load.requests.map((request) => ({ ...request, body: gzipSync(request.body) })),
    }));
    const ways: [string, Phases<Load>, Sender][] = [
      ['JSON', jsonOfRun(run), overHttp()],
      ['Protobuf with gzip', gzipped, overHttp({ 'content-encoding': 'gzip' })],
      ['gRPC', protobufOfRun(run), ({ grpcUrl }, requests) => sendGrpc(grpcUrl, requests)],
    ];
    for (const [what, phases, sender] of ways) {
      const { rate, senderShare } = await acknowledged(run, 'Postgres', phases, sender);
      yield { what, value: rate, unit: 'spans/s', against };
      if (what === 'gRPC') yield senderCost(what, senderShare);
    }

    const singles = mapPhases(phasesOf(run, sized(run.bench, 6000)), (batches) =>
      loadOf(batches.flat().map((span) => [span])),
    );
    const { rate, senderShare } = await acknowledged(run, 'Postgres', singles, ({ tracesUrl }, requests) =>
      sendRaw(tracesUrl, requests, 64),
    );
    yield { what: 'One span a request, 64 connections', value: rate, unit: 'requests/s', goal: { least: 4000 } };
    yield senderCost('One span a request', senderShare);
  },
};

function senderCost(what: string, share: number): Figure {
  return { what: `${what}: the load generator's own CPU`, value: 100 * share, unit: '% of a core' };
}

function acknowledged(
  run: Run,
  engine: Engine,
  { warmUp, timed }: Phases<Load>,
  sender: Sender,
): Promise<{ rate: number; senderShare: number }> {
  return withEngine(run, engine, async (at) => {
    const result = await withServer(run, { at, flags: ['--roles=collector'] }, async (server) => {
      await sender(server, warmUp.requests);
      const before = process.cpuUsage();
      const ms = await sender(server, timed.requests);
      const { user, system } = process.cpuUsage(before);
      return { rate: (1000 * timed.spans) / ms, senderShare: (user + system) / 1000 / ms };
    });
    const stored = await withPool(at, (db) =>
      sql<{ count: number }>`select count(distinct trace_id) from fragments`.execute(db),
    );
    checkCount('stored traces', stored.rows[0]?.count ?? 0, warmUp.traces + timed.traces);
    return result;
  });
}

/** The same fragments, split and encoded beforehand, copied into the same table with a commit for each request. */
function copyRate(run: Run): Promise<number> {
  const phases = protobufOfRun(run);
  const { warmUp, timed } = mapPhases(phases, ({ requests }) => requests.map(copyOfRequest));
  return withEngine(run, 'Postgres', (at) =>
    withPool(at, async (db) => {
      const copyAll = (copies: Copy[]): Promise<void> =>
        inParallel(copies, CONNECTIONS, async (queue) => {
          for (const copy of queue) await runCopies(db, [copy]);
        });
      await ensurePartitions(db);
      await copyAll(warmUp);
      return (1000 * phases.timed.spans) / (await millisecondsOf(() => copyAll(timed)));
    }),
  );
}

function copyOfRequest(request: ExportRequest): Copy {
  const rows = splitByTrace('traces', request.body).fragments.map(({ traceId, hasTop, body }) => {
    return { trace_id: traceId, lane: laneOf(traceId), format: 1, has_top: hasTop, body };
  });
  return copyOf('fragments', { trace_id: 'uuid', lane: 'int2', format: 'int2', has_top: 'bool', body: 'bytea' }, rows);
}

async function withPool<T>(at: DatabaseLocation, work: (db: Sql) => Promise<T>): Promise<T> {
  const database = await openDatabase(at);
  try {
    return await work(database.pool({ size: CONNECTIONS }));
  } finally {
    await database.close();
  }
}
