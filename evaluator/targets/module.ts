import { existsSync } from 'node:fs';
import { UserError } from '../../model/errors.ts';
import { flowCallOf } from './flow-call.ts';
import { ModuleProcess } from './module-process.ts';
import { spanSender } from './span-sender.ts';
import type { Target } from './target.ts';
import type { Destination } from './traces.ts';

/** A quick flow gets through its rows sooner than another could load the module. */
const GROW_AFTER_MS = 400;

type Waiter = { resolve(process: ModuleProcess): void; reject(error: Error): void };

/**
 * A flow or agent that a user's module exports. Each call has a process to itself, so a crash or an endless loop fails
 * that row only. Processes are reused, and more are started only when calls wait.
 */
export async function moduleTarget(
  file: string,
  flow: string,
  destination: Destination,
  signal?: AbortSignal,
): Promise<Target> {
  if (!existsSync(file)) throw new UserError(`The module ${file} does not exist.`);
  const processes = new Set<ModuleProcess>();
  const waiters = new Set<Waiter>();
  let growing: NodeJS.Timeout | undefined;
  // A module that cannot be loaded twice, as when it listens on a port, runs one call at a time.
  let canGrow = true;

  const count = (wanted: ModuleProcess['state']): number =>
    [...processes].filter(({ state }) => state === wanted).length;

  function start(): ModuleProcess {
    const started = new ModuleProcess(file, flow, destination, dispatch);
    processes.add(started);
    void started.ended.then(() => processes.delete(started));
    started.ready.catch(({ message }) => {
      canGrow = false;
      if (count('ended') < processes.size) return;
      for (const waiter of waiters) waiter.reject(new UserError(message));
      waiters.clear();
    });
    return started;
  }

  function grow(): void {
    growing = undefined;
    const most = canGrow ? Number.POSITIVE_INFINITY : 1;
    while (waiters.size > count('loading') && processes.size < most) start();
  }

  function dispatch(): void {
    for (const waiter of waiters) {
      const idle = [...processes].find(({ state }) => state === 'idle');
      if (!idle) break;
      idle.state = 'running';
      waiters.delete(waiter);
      waiter.resolve(idle);
    }
    if (waiters.size > 0) growing ??= setTimeout(grow, GROW_AFTER_MS);
    else stopGrowing();
  }

  function stopGrowing(): void {
    clearTimeout(growing);
    growing = undefined;
  }

  const send = spanSender(destination);
  const first = start();
  const abandon = (): void => first.kill();
  signal?.addEventListener('abort', abandon);
  const description = await first.ready
    .catch(({ message }) => Promise.reject(signal?.aborted ? signal.reason : new UserError(message)))
    .finally(() => signal?.removeEventListener('abort', abandon));
  return {
    ...description,
    async run(evalCase, call) {
      const flowCall = flowCallOf(evalCase, call, description);
      const free = new Promise<ModuleProcess>((resolve, reject) => waiters.add({ resolve, reject }));
      dispatch();
      const process = await call.untimed(free);
      if (call.signal.aborted) process.kill();
      const { reply, spans } = await process.run(flowCall, call);
      return { ...reply, sendTrace: async () => void (await Promise.all(spans.map(send))) };
    },
    async close() {
      waiters.clear();
      stopGrowing();
      await Promise.all([...processes].map((process) => process.close()));
    },
  };
}
