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
  /** The one request outside the limit: a large one is not turned away for ever, nor does it keep the rest out. */
  #overdrawn: Reservation | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  reserve(): Reservation {
    let held = 0;
    const reservation: Reservation = {
      grow: (bytes) => {
        if (this.#overdrawn === reservation) return;
        if (this.#used + bytes <= this.#limit) {
          this.#used += bytes;
          held += bytes;
        } else if (this.#overdrawn) {
          // At once, or the other requests that are being read in this turn would be refused too.
          reservation.release();
          throw new Refusal('unavailable', 'the collector is overloaded');
        } else {
          reservation.release();
          this.#overdrawn = reservation;
        }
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
