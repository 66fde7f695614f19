import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export type Child = {
  pid: number;
  /** The end of what it has printed. */
  output(): string;
  /** Waits until `check` gives something, and rejects with the output if the process ends first. */
  until<T>(what: string, check: () => T | Promise<T>, options?: Waiting): Promise<NonNullable<T>>;
  /** Waits for it to end by itself, and rejects unless it succeeds. */
  finished(): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
};
type Waiting = { everyMs?: number; maxSeconds?: number };

const KEPT_OUTPUT = 20_000;
// Every server here stops cleanly on SIGINT, and to Postgres SIGTERM would mean waiting for its clients.
const CLEAN_STOP = 'SIGINT';
const running = new Set<ChildProcess>();

export function startChild(command: string, args: string[], options: SpawnOptions = {}): Child {
  // The user's own settings, such as a database or a judge, must not reach what is measured.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TRACEGRADE|OTEL|PHOENIX|MLFLOW)_/.test(name));
  const env = { ...Object.fromEntries(inherited), ...options.env };
  const child = spawn(command, args, { ...options, env, stdio: ['ignore', 'pipe', 'pipe'] });
  running.add(child);
  let output = '';
  const keep = (chunk: unknown): void => {
    output = (output + String(chunk)).slice(-KEPT_OUTPUT);
  };
  child.on('error', keep);
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', keep);
  const ended = new Promise((resolve) => child.on('error', resolve).on('exit', resolve)).finally(() =>
    running.delete(child),
  );
  const failure = (what: string): Error => new Error(`${what}. ${command} printed:\n${output.slice(-2000)}`);
  return {
    pid: child.pid ?? 0,
    output: () => output,
    async until(what, check, { everyMs = 50, maxSeconds = 300 } = {}) {
      const deadline = performance.now() + maxSeconds * 1000;
      while (running.has(child) && performance.now() < deadline) {
        const result = await check();
        if (result) return result;
        await sleep(everyMs);
      }
      throw failure(`Gave up waiting for ${what}`);
    },
    async finished() {
      if ((await ended) !== 0) throw failure('A command failed');
    },
    async stop(signal = CLEAN_STOP) {
      child.kill(signal);
      const deadline = setTimeout(() => child.kill('SIGKILL'), 60_000);
      await ended;
      clearTimeout(deadline);
    },
  };
}

export function interruptChildren(): void {
  for (const child of running) child.kill(CLEAN_STOP);
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export const peakMegabytes = (child: Child): number => megabytesOf(child, 'VmHWM');
export const residentMegabytes = (child: Child): number => megabytesOf(child, 'VmRSS');

function megabytesOf({ pid }: Child, field: string): number {
  const kilobytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return (Number(kilobytes) * 1024) / 1e6;
}

/** Of all its threads. Linux counts it in ticks of 10 ms. */
export function cpuMilliseconds({ pid }: Child): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) * 10;
}
