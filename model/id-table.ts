/** Numbers pairs of 32-bit integers 0, 1, 2… in the order first seen. Several times as fast as a `Map` of strings. */
export class IdTable {
  /** Enough for most texts. Allocating it would take longer than scoring one, so a table is cleared and used again. */
  readonly #kept = { slots: new Int32Array(1 << 13), pairs: new Int32Array(1 << 13) };
  /** Open addressing: each of the first `#capacity` slots holds an id, or -1. */
  #slots = this.#kept.slots;
  #pairs = this.#kept.pairs;
  #capacity = 0;
  size = 0;

  constructor() {
    this.clear(0);
  }

  /** Forgets every pair. `expected` saves growing; it is no limit. */
  clear(expected: number): this {
    this.size = 0;
    this.#resize(1 << (34 - Math.clz32(Math.min(expected, 1 << 16) | 7)));
    return this;
  }

  /** The pair's id, or -1 if it was never added. */
  find(a: number, b: number): number {
    return this.#slots[this.#slotOf(a, b)] as number;
  }

  add(a: number, b: number): number {
    const slot = this.#slotOf(a, b);
    const known = this.#slots[slot] as number;
    if (known >= 0) return known;
    const id = this.size++;
    this.#slots[slot] = id;
    this.#pairs[2 * id] = a;
    this.#pairs[2 * id + 1] = b;
    if (2 * this.size === this.#capacity) this.#resize(2 * this.#capacity);
    return id;
  }

  #slotOf(a: number, b: number): number {
    const slots = this.#slots;
    const pairs = this.#pairs;
    let slot = (Math.imul(a, 0x9e3779b1) ^ Math.imul(b, 0x85ebca6b)) >>> (Math.clz32(this.#capacity) + 1);
    for (
      let id = slots[slot] as number;
      id >= 0 && (pairs[2 * id] !== a || pairs[2 * id + 1] !== b);
      id = slots[slot] as number
    ) {
      slot = (slot + 1) & (this.#capacity - 1);
    }
    return slot;
  }

  #resize(capacity: number): void {
    const known = this.#pairs;
    const fits = capacity <= this.#kept.slots.length;
    this.#slots = (fits ? this.#kept.slots : new Int32Array(capacity)).fill(-1, 0, capacity);
    this.#pairs = fits ? this.#kept.pairs : new Int32Array(capacity);
    this.#capacity = capacity;
    const count = this.size;
    this.size = 0;
    for (let id = 0; id < count; id++) this.add(known[2 * id] as number, known[2 * id + 1] as number);
  }
}

/** Folds one more integer into a 32-bit hash. */
export function mix(hash: number, value: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ value, 0x9e3779b1);
}
