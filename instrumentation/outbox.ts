import { messageOf } from '../model/text.ts';
import { warn } from './warn.ts';

export type OutboxOptions<Item> = {
  /** For warnings: what is sent, and where. */
  what: string;
  url: string;
  maxItems: number;
  batchItems: number;
  delayMs: number;
  sizeOf(item: Item): number;
  /**
   * Rejects with an error whose `code` is the HTTP status or the network's error code, if there is one. `patient` asks
   * for a longer timeout: nobody is waiting, and the server was slow the last time.
   */
  send(batch: Item[], patient: boolean): Promise<void>;
};

type Outcome = 'done' | 'busy' | 'unreachable';

const MAX_SIZE = 256_000_000;
const BATCH_SIZE = 4_000_000;
const RETRY_DELAY_MS = 5000;
/** How long a flush waits for a server that is there but busy. */
export const PATIENCE_MS = 5000;
export const RETRYABLE_STATUSES = [408, 429, 502, 503, 504];

/**
 * A bounded queue that sends in the background. Unlike the SDK's batch processor it holds a burst, bounds batches by
 * size as well as by count, and keeps what it could not send for the next try.
 */
export class Outbox<Item> {
  readonly #options: OutboxOptions<Item>;
  /** An item stays here until it is acknowledged, so that a sudden exit can still send it. */
  readonly #queue: { item: Item; size: number }[] = [];
  #size = 0;
  #added = 0;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<Outcome> | undefined;
  #last = { outcome: 'done' as Outcome, at: 0 };

  constructor(options: OutboxOptions<Item>) {
    this.#options = options;
  }

  add(item: Item): void {
    const { what, maxItems, batchItems, delayMs, sizeOf } = this.#options;
    const size = sizeOf(item);
    if (this.#queue.length >= maxItems || this.#size + size > MAX_SIZE) {
      warn(`${what} full`, `the queue of ${what} is full, so new ones are dropped`);
      return;
    }
    this.#queue.push({ item, size });
    this.#size += size;
    this.#added++;
    if (this.#queue.length === batchItems && this.#last.outcome === 'done') this.#schedule(0);
    else if (!this.#timer && !this.#sending) this.#schedule(delayMs);
  }

  /** Sends all that is queued now. Gives up, keeping the rest, if the server is down or stays busy. Never rejects. */
  async flush(): Promise<void> {
    const goal = this.#added;
    let progressAt = performance.now();
    while (this.#added - this.#queue.length < goal) {
      const outcome = await this.#sendBatch(false);
      if (outcome === 'done') progressAt = performance.now();
      else if (outcome === 'unreachable' || performance.now() - progressAt > PATIENCE_MS) return;
      else await new Promise((resolve) => setTimeout(resolve, 250));
    }
  }

  /** The last flush. Whatever it cannot send is dropped. */
  async finish(): Promise<void> {
    const justRefused = this.#last.outcome === 'unreachable' && performance.now() - this.#last.at < 1000;
    if (!justRefused) await this.flush();
    const lost = this.takeAll().flat().length;
    if (lost > 0) warn(`${this.#options.what} lost`, `gave up on ${lost} unsent ${this.#options.what}`);
  }

  /** Empties the queue, as batches. */
  takeAll(): Item[][] {
    const batches: Item[][] = [];
    for (let start = 0; start < this.#queue.length; start += batches.at(-1)?.length ?? 1) {
      batches.push(this.#batchAt(start));
    }
    this.#remove(this.#queue.length);
    return batches;
  }

  #batchAt(start: number): Item[] {
    const batch: Item[] = [];
    let total = 0;
    for (const { item, size } of this.#queue.slice(start, start + this.#options.batchItems)) {
      total += size;
      if (total > BATCH_SIZE && batch.length > 0) break;
      batch.push(item);
    }
    return batch;
  }

  #remove(count: number): void {
    for (const { size } of this.#queue.splice(0, count)) this.#size -= size;
  }

  #schedule(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (this.#queue.length > 0) void this.#sendBatch(this.#last.outcome === 'busy');
    }, delayMs).unref();
  }

  #sendBatch(patient: boolean): Promise<Outcome> {
    this.#sending ??= this.#attempt(patient).then((outcome) => {
      const { batchItems, delayMs } = this.#options;
      this.#sending = undefined;
      this.#last = { outcome, at: performance.now() };
      if (outcome !== 'done') this.#schedule(RETRY_DELAY_MS);
      else if (this.#queue.length > 0) this.#schedule(this.#queue.length >= batchItems ? 0 : delayMs);
      return outcome;
    });
    return this.#sending;
  }

  async #attempt(patient: boolean): Promise<Outcome> {
    const { what, url, send } = this.#options;
    const [first] = this.#queue;
    const batch = this.#batchAt(0);
    try {
      await send(batch, patient);
    } catch (error) {
      const { code } = error as { code?: unknown };
      const status = typeof code === 'number' ? `status ${code} ` : '';
      warn(what, `could not send ${what} to ${new URL(url).origin}: ${status}${messageOf(error)}`);
      if (typeof code === 'string') return 'unreachable';
      // Any other status is final: the same batch would be refused again, and would block those behind it.
      if (typeof code !== 'number' || RETRYABLE_STATUSES.includes(code)) return 'busy';
    }
    if (this.#queue[0] === first) this.#remove(batch.length);
    return 'done';
  }
}
