/** A smaller buffer costs too little to be worth keeping. */
const SMALLEST_BYTES = 2 ** 16;
/** Batches differ a little in size, and the next should still fit. */
const HEADROOM = 1.25;

/** Buffers for use again. A new one costs a page fault for every 4 KB, and every 64 MB of them a full garbage collection. */
export class SpareBuffers {
  readonly #limit: number;
  /** The longest unused is first. */
  readonly #spare: Buffer[] = [];
  #bytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** A buffer of at least `size` bytes, which may hold anything. */
  take(size: number): Buffer {
    if (size < SMALLEST_BYTES || size * HEADROOM > this.#limit) return Buffer.allocUnsafe(size);
    const at = this.#spare.findLastIndex(({ length }) => length >= size && length <= 2 * size);
    return at < 0 ? Buffer.allocUnsafe(Math.ceil(size * HEADROOM)) : this.#remove(at);
  }

  /** Nothing may read the buffer afterwards. */
  keep(buffer: Buffer): void {
    if (buffer.length < SMALLEST_BYTES || buffer.length > this.#limit) return;
    this.#spare.push(buffer);
    this.#bytes += buffer.length;
    while (this.#bytes > this.#limit) this.#remove(0);
  }

  #remove(at: number): Buffer {
    const [buffer] = this.#spare.splice(at, 1) as [Buffer];
    this.#bytes -= buffer.length;
    return buffer;
  }
}
