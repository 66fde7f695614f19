import type { Fragment } from '../otlp/split.ts';
import { Refusal } from './refusal.ts';

type Waiter = { fragments: Fragment[]; bytes: number; since: number; settle: (outcome: Promise<void>) => void };

const MAX_GROUP_BYTES = 8 * 2 ** 20;
/** Exporters give up after 5 to 10 s, and would then send again what is still waiting here. */
const MAX_WAIT_MS = 4000;

/** Lets requests that arrive while a commit is under way share the next one. */
export class CommitQueue {
  readonly #commit: (fragments: Fragment[]) => Promise<void>;
  readonly #waiting: Waiter[] = [];
  #free: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(commit: (fragments: Fragment[]) => Promise<void>, concurrency: number) {
    this.#commit = commit;
    this.#free = concurrency;
  }

  /** Resolves once the fragments are committed. */
  add(fragments: Fragment[], bytes: number): Promise<void> {
    return new Promise((settle) => {
      this.#waiting.push({ fragments, bytes, since: performance.now(), settle });
      this.#advance();
    });
  }

  #advance(): void {
    while (this.#free > 0 && this.#waiting.length > 0) {
      const group = this.#takeGroup();
      this.#free--;
      const outcome = this.#commit(group.flatMap(({ fragments }) => fragments)).finally(() => {
        this.#free++;
        this.#advance();
      });
      for (const { settle } of group) settle(outcome);
    }
    if (this.#waiting.length > 0) this.#timer ??= setTimeout(() => this.#refuseStale(), 500).unref();
  }

  #takeGroup(): Waiter[] {
    let bytes = 0;
    const end = this.#waiting.findIndex((waiter, i) => {
      bytes += waiter.bytes;
      return i > 0 && bytes > MAX_GROUP_BYTES;
    });
    return this.#waiting.splice(0, end < 0 ? this.#waiting.length : end);
  }

  #refuseStale(): void {
    this.#timer = undefined;
    while (this.#waiting[0] && performance.now() - this.#waiting[0].since > MAX_WAIT_MS) {
      this.#waiting.shift()?.settle(Promise.reject(new Refusal('unavailable', 'the database is not keeping up')));
    }
    this.#advance();
  }
}
