import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, createClient } from '../../model/api/client.ts';
import type { Status } from '../../model/api/traces.ts';
import type { DatabaseLocation } from '../../store/connection/database.ts';
import { send } from '../load.ts';
import { millisecondsOf } from './figures.ts';
import { withDatabase } from './postgres.ts';
import { type Child, startChild } from './processes.ts';
import { newFolder, type Run } from './run.ts';
import type { Load } from './traffic.ts';

export type Server = { child: Child; url: string; tracesUrl: string; grpcUrl: string; api: Client; readyMs: number };
export type Engine = 'Postgres' | 'embedded';
type Serving = { at: DatabaseLocation; flags?: string[] };

const MAIN = join(import.meta.dirname, '../../cli/main.js');

/** Runs the built command line in a folder with no config. */
export function startCli({ folder }: { folder: string }, args: string[]): Child {
  return startChild(process.execPath, [MAIN, ...args], { cwd: folder });
}

/** Lends the place of an empty database. */
export async function withEngine<T>(run: Run, engine: Engine, work: (at: DatabaseLocation) => Promise<T>): Promise<T> {
  if (engine === 'embedded') return work({ folder: newFolder(run) });
  return withDatabase(await run.bench.postgres(), (url) => work({ url }));
}

/** The Postgres database at `url`, which should be empty, or else a new embedded one. */
export function givenOrEmbedded(owner: { folder: string }, url: string | undefined): DatabaseLocation {
  return url ? { url } : { folder: newFolder(owner) };
}

/** Starts a `tracegrade serve` with default settings, but for `flags`. The caller must stop it. */
export async function serve(owner: { folder: string }, { at, flags = [] }: Serving): Promise<Server> {
  const place = 'url' in at ? ['--database-url', at.url] : ['--data', at.folder];
  const started = performance.now();
  const child = startCli(owner, ['serve', '--host=127.0.0.1', '--port=0', '--grpc-port=0', ...place, ...flags]);
  try {
    const ready = (): string[] | null => /ready at (\S+)\n.*gRPC is on port (\d+)\n/s.exec(child.output());
    const [, url = '', grpcPort] = await child.until('the server to start', ready, { everyMs: 5 });
    const readyMs = performance.now() - started;
    const [tracesUrl, grpcUrl] = [`${url}/v1/traces`, `http://127.0.0.1:${grpcPort}`];
    return { child, url, readyMs, tracesUrl, grpcUrl, api: createClient({ url }) };
  } catch (error) {
    await child.stop();
    throw error;
  }
}

export async function withServer<T>(
  owner: { folder: string },
  serving: Serving,
  work: (server: Server) => Promise<T>,
): Promise<T> {
  const server = await serve(owner, serving);
  try {
    return await work(server);
  } finally {
    await server.child.stop();
  }
}

export function withEmptyServer<T>(run: Run, engine: Engine, work: (server: Server) => Promise<T>): Promise<T> {
  return withEngine(run, engine, (at) => withServer(run, { at }, work));
}

/** Waits until the backlog is at most `left`. */
export function drained({ child, api }: Server, left = 0): Promise<Status> {
  let everyMs = 0;
  const check = async (): Promise<Status | undefined> => {
    await sleep(everyMs);
    const status = await api.getStatus();
    // Counting a long backlog is itself work for the database.
    everyMs = Math.min(2000, (status.backlog - left) / 100);
    return status.backlog <= left ? status : undefined;
  };
  return child.until('the backlog to clear', check, { maxSeconds: 3600 });
}

/** The milliseconds from the first byte sent until the backlog is 0. Rejects unless every trace and span is counted. */
export async function ingest(server: Server, load: Load): Promise<number> {
  const before = await drained(server);
  const ms = await millisecondsOf(async () => {
    await send(server.tracesUrl, load.requests);
    await drained(server);
  });
  const after = await server.api.getStatus();
  checkCount('traces', after.traces - before.traces, load.traces);
  checkCount('spans', after.spans - before.spans, load.spans);
  return ms;
}

export function checkCount(what: string, found: number, expected: number): void {
  if (found !== expected) throw new Error(`Expected ${expected} ${what}, and found ${found}.`);
}
