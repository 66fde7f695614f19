/**
 * A set of strings that keeps only a 53-bit fingerprint of each, outside the heap: a `Set` of a million ids would
 * double what a conversion needs. In such a dataset, the chance that any two fingerprints meet is 1 in 18,000.
 */
export class Fingerprints {
  #slots = new Float64Array(1024);
  #size = 0;

  /** Adds a string, and says whether it is new. */
  add(text: string): boolean {
    if (!place(this.#slots, fingerprintOf(text))) return false;
    if (++this.#size > this.#slots.length / 2) {
      const larger = new Float64Array(this.#slots.length * 2);
      for (const fingerprint of this.#slots) if (fingerprint !== 0) place(larger, fingerprint);
      this.#slots = larger;
    }
    return true;
  }
}

function place(slots: Float64Array, fingerprint: number): boolean {
  const mask = slots.length - 1;
  let at = fingerprint & mask;
  for (; slots[at] !== 0; at = (at + 1) & mask) if (slots[at] === fingerprint) return false;
  slots[at] = fingerprint;
  return true;
}

/** Never 0, which marks a free slot. */
function fingerprintOf(text: string): number {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x85ebca6b);
    high = Math.imul(high ^ text.charCodeAt(at), 0xc2b2ae35);
    low ^= low >>> 15;
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}
