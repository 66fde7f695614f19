import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from './log.ts';
import { messageOf } from './text.ts';

export type Repetition = { name: string; everyMs: number; signal: AbortSignal; log: Log };

/**
 * Runs `step` until `signal` aborts, and resolves once the last run has ended. It pauses between runs, unless `step`
 * gives true to say that there is more to do. A failure is logged once, however long it lasts, and tried again.
 */
export async function repeat({ name, everyMs, signal, log }: Repetition, step: () => Promise<unknown>): Promise<void> {
  let lastFailure: string | undefined;
  while (!signal.aborted) {
    let pauseMs = everyMs;
    try {
      if ((await step()) === true) pauseMs = 0;
      lastFailure = undefined;
    } catch (error) {
      if (messageOf(error) !== lastFailure) log.error({ reason: messageOf(error) }, `${name} failed; trying again`);
      lastFailure = messageOf(error);
      pauseMs = Math.min(Math.max(everyMs, 1000), 10_000);
    }
    if (pauseMs > 0) await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
