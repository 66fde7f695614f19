import { Refusal } from './refusal.ts';
import { SpareBuffers } from './spare-buffers.ts';

/** One request's share of the budget. */
export type Reservation = {
  /** Throws a retryable `Refusal` if the collector is full. */
  grow(bytes: number): void;
  release(): void;
  /** A buffer that may hold an earlier request's bytes, and so must be written whole. `grow` is what counts it. */
  buffer(size: number): Buffer;
  /** Lets later requests write over this one's buffers, except that in which `inUse` lies. */
  recycle(inUse?: Buffer): void;
};

/** Bounds the bytes that requests hold between arriving and being committed, and keeps a third as many for later ones. */
export class MemoryBudget {
  readonly #limit: number;
  readonly #spares: SpareBuffers;
  #used = 0;
  /** The one request outside the limit: a large one is not turned away for ever, nor does it keep the rest out. */
  #overdrawn: Reservation | undefined;

  constructor(limit: number) {
    this.#limit = limit;
    this.#spares = new SpareBuffers(limit / 3);
  }

  reserve(): Reservation {
    let held = 0;
    const buffers: Buffer[] = [];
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
      buffer: (size) => {
        const buffer = this.#spares.take(size);
        buffers.push(buffer);
        return buffer.subarray(0, size);
      },
      recycle: (inUse) => {
        for (const buffer of buffers.splice(0)) {
          if (buffer.buffer === inUse?.buffer) buffers.push(buffer);
          else this.#spares.keep(buffer);
        }
      },
    };
    return reservation;
  }
}
