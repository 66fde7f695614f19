import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { Json } from '../../../model/json.ts';

export type Check = { language: 'regex' | 'jsonata' | 'json_schema'; source: string; flags?: string; value: Json };

/** `mismatch` is null when the value satisfies the expression. */
export type Reply = { mismatch: string | null } | { error: string };

const TIME_LIMIT_MS = 2000;
const MEMORY_LIMIT_MB = 512;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Evaluates an expression in a thread that can be ended, since one from a dataset may never finish. One at a time. */
export function runCheck(check: Check, signal: AbortSignal): Promise<Reply> {
  const reply = queue.then(() => {
    signal.throwIfAborted();
    return ask(check);
  });
  queue = reply.catch(() => {});
  return reply;
}

async function ask(check: Check): Promise<Reply> {
  worker ??= await start();
  const deadline = new AbortController();
  // The extra turn lets a reply through that arrived while this thread was busy.
  const timer = setTimeout(() => setImmediate(() => deadline.abort()), TIME_LIMIT_MS);
  try {
    worker.postMessage(check);
    const [reply] = await once(worker, 'message', { signal: deadline.signal });
    return reply;
  } catch (error) {
    void worker.terminate();
    worker = undefined;
    if (deadline.signal.aborted) return { error: `It was stopped after ${TIME_LIMIT_MS / 1000} s.` };
    throw error;
  } finally {
    clearTimeout(timer);
    // An idle thread must not keep the process alive.
    worker?.unref();
  }
}

async function start(): Promise<Worker> {
  const file = createRequire(import.meta.url).resolve('#built/evaluator/metrics/expressions/worker.js');
  const started = new Worker(file, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: MEMORY_LIMIT_MB } });
  // `once` reports an error during a check; this keeps a later one from ending the process.
  started.on('error', () => {});
  await once(started, 'message');
  return started;
}
