/** Numbers pairs of 32-bit integers 0, 1, 2… in the order first seen. Several times as fast as a `Map` of strings. */
export class IdTable {
  /** Open addressing: each slot holds an id, or -1. */
  #slots: number[];
  readonly #pairs: number[] = [];

  /** `expected` saves growing; it is no limit. */
  constructor(expected: number) {
    this.#slots = new Array(1 << (33 - Math.clz32(Math.min(expected, 1 << 16) | 7))).fill(-1);
  }

  get size(): number {
    return this.#pairs.length >> 1;
  }

  /** The pair's id, or -1 if it was never added. */
  find(a: number, b: number): number {
    return this.#slots[this.#slotOf(a, b)] ?? -1;
  }

  add(a: number, b: number): number {
    const slot = this.#slotOf(a, b);
    const known = this.#slots[slot] ?? -1;
    if (known >= 0) return known;
    const id = this.size;
    this.#slots[slot] = id;
    this.#pairs.push(a, b);
    if (this.#pairs.length > this.#slots.length) this.#grow();
    return id;
  }

  #slotOf(a: number, b: number): number {
    const slots = this.#slots;
    const pairs = this.#pairs;
    let slot = (Math.imul(a, 0x9e3779b1) ^ Math.imul(b, 0x85ebca6b)) >>> (Math.clz32(slots.length) + 1);
    for (
      let id = slots[slot] ?? -1;
      id >= 0 && (pairs[2 * id] !== a || pairs[2 * id + 1] !== b);
      id = slots[slot] ?? -1
    ) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  #grow(): void {
    this.#slots = new Array(this.#slots.length * 2).fill(-1);
    for (let id = 0; id < this.size; id++) {
      this.#slots[this.#slotOf(this.#pairs[2 * id] ?? 0, this.#pairs[2 * id + 1] ?? 0)] = id;
    }
  }
}

/** Folds one more integer into a 32-bit hash. */
export function mix(hash: number, value: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ value, 0x9e3779b1);
}
