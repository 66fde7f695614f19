/** After so many stalls in a row, a function gets less time, and then none. */
const STALLS = { shorten: 2, pause: 10 };
const PAUSE_MS = { first: 10_000, longest: 300_000 };
const CONCURRENT_CALLS = 64;

/**
 * Keeps a function that hangs on every call from holding up other work, while one that hangs now and then keeps its
 * full time. Any call that ends by itself, even with a throw, restores the function.
 */
export class Breaker {
  readonly #timeoutMs: number;
  #stalls = 0;
  #slowestMs = 0;
  #endedAt = -Infinity;
  #pauseMs = 0;
  #pausedAt = -Infinity;

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  isPaused(now: number): boolean {
    return now < this.#pausedAt + this.#pauseMs;
  }

  /** After a pause, one call shows whether the function works again, and the others wait for it. */
  get concurrency(): number {
    return this.#pauseMs > 0 ? 1 : CONCURRENT_CALLS;
  }

  get timeoutMs(): number {
    if (this.#stalls < STALLS.shorten || this.#pauseMs > 0) return this.#timeoutMs;
    return Math.ceil(Math.min(Math.max(this.#timeoutMs / 5, this.#slowestMs * 4), this.#timeoutMs));
  }

  ended(startedAt: number, now: number): void {
    // It fades, since a call that waited for the thread to start says little about the next.
    this.#slowestMs = Math.max(this.#slowestMs * 0.9, now - startedAt);
    this.#endedAt = now;
    this.#stalls = this.#pauseMs = 0;
  }

  stalled(startedAt: number, now: number): void {
    // Another call worked meanwhile, or this one was already under way when the pause began.
    if (startedAt < this.#endedAt || startedAt < this.#pausedAt) return;
    if (++this.#stalls < STALLS.pause) return;
    this.#pauseMs = Math.min(this.#pauseMs * 2 || PAUSE_MS.first, PAUSE_MS.longest);
    this.#pausedAt = now;
  }
}
