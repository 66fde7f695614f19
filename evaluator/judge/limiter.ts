import { ModelError } from './model-error.ts';
import type { ModelSettings } from './settings.ts';

/** A longer wait fails the call instead, so that a job is never held for long. */
export const MAX_WAIT_MS = 60_000;
// So that one absurd hint cannot switch a model off until the next restart.
const MAX_PAUSE_MS = 3_600_000;

/** The limits on concurrency and rate that all callers of one model share. */
export class Limiter {
  readonly #name: string;
  readonly #gapMs: number;
  readonly #waiting = new Set<() => void>();
  #free: number;
  #nextStart = 0;
  #pausedUntil = 0;

  constructor({
    name,
    concurrency,
    requestsPerMinute,
  }: Pick<ModelSettings, 'name' | 'concurrency' | 'requestsPerMinute'>) {
    this.#name = name;
    this.#free = concurrency;
    this.#gapMs = requestsPerMinute ? 60_000 / requestsPerMinute : 0;
  }

  async run<Result>(task: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    await this.#takeSlot(signal);
    try {
      await this.#awaitTurn(signal);
      return await task();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  /** Holds back every caller, since a provider's limit is on the key and not on one call. */
  pause(milliseconds: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + Math.min(milliseconds, MAX_PAUSE_MS));
  }

  async #takeSlot(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(leave);
        signal.removeEventListener('abort', leave);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(leave);
      signal.addEventListener('abort', leave);
    });
  }

  async #awaitTurn(signal: AbortSignal): Promise<void> {
    for (;;) {
      const now = performance.now();
      const retryAfterMs = this.#pausedUntil - now;
      if (retryAfterMs > MAX_WAIT_MS) {
        const message = `${this.#name} asked for no calls in the next ${Math.ceil(retryAfterMs / 1000)} s.`;
        throw new ModelError('rate_limit', message, { retryAfterMs });
      }
      const wait = Math.max(retryAfterMs, this.#nextStart - now);
      if (wait <= 0) break;
      await sleep(wait, signal);
    }
    this.#nextStart = performance.now() + this.#gapMs;
  }
}

/** Rejects with the signal's own reason, which `timers/promises` would wrap. */
export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.ceil(milliseconds));
    signal.addEventListener('abort', wake);
  });
  signal.throwIfAborted();
}
