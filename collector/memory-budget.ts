import { Refusal } from './refusal.ts';

/** One request's share of the budget. */
export type Reservation = {
  /** Throws a retryable `Refusal` if the collector is full. */
  grow(bytes: number): void;
  release(): void;
};

/** Bounds the bytes that requests hold between arriving and being committed. */
export class MemoryBudget {
  readonly #limit: number;
  #used = 0;
  /** The one request that may go past the limit, so that a large one is not turned away for ever. */
  #overdrawn: Reservation | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  reserve(): Reservation {
    let held = 0;
    const reservation: Reservation = {
      grow: (bytes) => {
        if (this.#used + bytes > this.#limit) {
          this.#overdrawn ??= reservation;
          if (this.#overdrawn !== reservation) throw new Refusal('unavailable', 'the collector is overloaded');
        }
        this.#used += bytes;
        held += bytes;
      },
      release: () => {
        this.#used -= held;
        held = 0;
        if (this.#overdrawn === reservation) this.#overdrawn = undefined;
      },
    };
    return reservation;
  }
}
