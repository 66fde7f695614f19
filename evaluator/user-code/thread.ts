// The thread in which the config's functions run, so that one which hangs or exits can be ended alone.
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { inspect } from 'node:util';
import { parentPort, workerData } from 'node:worker_threads';
import { CALL_KINDS } from './call-kinds.ts';
import { importUserModule } from './import-module.ts';
import {
  BEAT_MS,
  BEATS,
  type CallResult,
  type Place,
  type Reply,
  type Request,
  RUNNING,
  type ThreadData,
} from './protocol.ts';

const { files, pulse } = workerData as ThreadData;
const exported = new Map<string, unknown>();
for (const file of files) exported.set(file, (await importUserModule(file)).default);

// Each promise and timer remembers the call that made it, so that a fault after an `await` is blamed on the right one.
const CALL = Symbol('call');
type Resource = { [CALL]?: number };
createHook({
  init(_id, _type, _trigger, resource: Resource) {
    resource[CALL] = Atomics.load(pulse, RUNNING);
  },
  before() {
    Atomics.store(pulse, RUNNING, (executionAsyncResource() as Resource)[CALL] ?? 0);
  },
}).enable();

const open = new Map<number, { timeoutMs: number; waitedMs: number }>();

// Waiting is counted in beats, so that time in which another call held the thread is not held against this one.
setInterval(() => {
  Atomics.add(pulse, BEATS, 1);
  for (const [id, call] of open) {
    call.waitedMs += BEAT_MS;
    if (call.waitedMs > call.timeoutMs) finish(id, { error: `timed out after ${call.timeoutMs} ms`, stalled: true });
  }
}, BEAT_MS);

process.on('uncaughtException', (error) => blame(Atomics.load(pulse, RUNNING), error));
process.on('unhandledRejection', (error, promise) => blame((promise as Resource)[CALL] ?? 0, error));

parentPort?.on('message', async ({ id, kind, place, argument, timeoutMs }: Request) => {
  Atomics.add(pulse, BEATS, 1);
  Atomics.store(pulse, RUNNING, id);
  open.set(id, { timeoutMs, waitedMs: 0 });
  try {
    finish(id, { value: await CALL_KINDS[kind](functionAt(place), argument as never) });
  } catch (error) {
    finish(id, thrown(error));
  }
});

function functionAt({ file, path }: Place): (...args: unknown[]) => unknown {
  let [holder, value] = [undefined as unknown, exported.get(file)];
  for (const key of path) [holder, value] = [value, Object(value)[key]];
  if (typeof value !== 'function') throw new Error(`${file} has changed since the server started; restart the server`);
  return value.bind(holder);
}

function finish(id: number, result: CallResult): void {
  if (!open.has(id)) return;
  Atomics.add(pulse, BEATS, 1);
  // This throws if the value cannot be cloned, and the call then stays open for that error.
  parentPort?.postMessage({ id, result } satisfies Reply);
  open.delete(id);
}

function blame(id: number, error: unknown): void {
  if (open.has(id)) finish(id, thrown(error));
  else console.error("Uncaught error in the config's code:", error);
}

function thrown(error: unknown): CallResult {
  return { error: `threw ${error instanceof Error ? `${error.name}: ${error.message}` : inspect(error)}` };
}
