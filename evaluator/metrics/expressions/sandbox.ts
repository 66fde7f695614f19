import { type ChildProcess, fork } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Json } from '../../../model/json.ts';
import { newTurns } from '../../../model/turns.ts';

export type Check = { language: 'regex' | 'jsonata' | 'json_schema'; source: string; flags?: string; value: Json };

/** `mismatch` is null when the value satisfies the expression. */
export type Reply = { mismatch: string | null } | { error: string };

const TIME_LIMIT_MS = 2000;
const MEMORY_LIMIT_MB = 512;

let checker: ChildProcess | undefined;
const inTurn = newTurns();

/**
 * Evaluates an expression, one at a time, in a process that can be ended: one from a dataset may never finish. A thread
 * would not do, since a thread that runs out of memory can take its whole process with it.
 */
export function runCheck(check: Check, signal: AbortSignal): Promise<Reply> {
  return inTurn(() => {
    signal.throwIfAborted();
    return ask(check);
  });
}

async function ask(check: Check): Promise<Reply> {
  if (!checker?.connected || checker.killed) checker = await start();
  const child = checker;
  let answered = false;
  // The extra turn lets a reply through that arrived while this thread was busy.
  const timer = setTimeout(() => setImmediate(() => answered || child.kill('SIGKILL')), TIME_LIMIT_MS);
  keepAlive(child, true);
  try {
    child.send(check);
    const limit = `${TIME_LIMIT_MS / 1000} s or ${MEMORY_LIMIT_MB} MB`;
    return (await nextMessage(child)) ?? { error: `It was stopped at the limit of ${limit}.` };
  } finally {
    answered = true;
    clearTimeout(timer);
    keepAlive(child, false);
  }
}

async function start(): Promise<ChildProcess> {
  const child = fork(createRequire(import.meta.url).resolve('#built/evaluator/metrics/expressions/checker.js'), {
    execArgv: [`--max-old-space-size=${MEMORY_LIMIT_MB}`],
    env: { ...process.env, NODE_OPTIONS: '' },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  // A process that could not be started or reached also closes, which is where that is noticed.
  child.on('error', () => {});
  if (await nextMessage(child)) return child;
  throw new Error('The process that evaluates expressions did not start.');
}

/** Undefined if the process ends first. */
function nextMessage(child: ChildProcess): Promise<Reply | undefined> {
  return new Promise((resolve) => {
    const settle = (reply?: Reply): void => {
      child.off('message', settle).off('close', ended);
      resolve(reply);
    };
    const ended = (): void => settle();
    child.on('message', settle).on('close', ended);
  });
}

/** An idle checker must not stop this process from ending. */
function keepAlive(child: ChildProcess, busy: boolean): void {
  for (const handle of [child, child.channel]) handle?.[busy ? 'ref' : 'unref']();
}
