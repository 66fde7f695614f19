import { setTimeout as sleep } from 'node:timers/promises';
import type { KeyRow } from '../../store/keys.ts';

export type KeySet = {
  /** When the query began: whatever was committed by then is here. */
  readAt: number;
  everHadKeys: boolean;
  /** The keys in use. */
  byHash: Map<string, KeyRow>;
};

/** The longest that a process goes on trusting a key that another has revoked. */
const MAX_AGE_MS = 2000;
/** However many wrong keys arrive, the database is asked no more often than this. */
const MIN_PAUSE_MS = 100;

/** This process's copy of the keys. Once it is too old, a failure to read them again is the caller's failure too. */
export class KeyCache {
  readonly #read: () => Promise<KeyRow[]>;
  #keys: KeySet | undefined;
  #reading: Promise<void> | undefined;
  #triedAt = -Infinity;

  constructor(read: () => Promise<KeyRow[]>) {
    this.#read = read;
  }

  recent(): Promise<KeySet> {
    const now = performance.now();
    // Reading ahead of need means that steady traffic never waits.
    if (now - this.#triedAt > MAX_AGE_MS / 2) this.#refresh().catch(() => {});
    return this.#readSince(now - MAX_AGE_MS);
  }

  /** With every change that any process has made before this call. */
  latest(): Promise<KeySet> {
    return this.#readSince(performance.now());
  }

  async #readSince(time: number): Promise<KeySet> {
    while (!this.#keys || this.#keys.readAt < time) await this.#refresh();
    return this.#keys;
  }

  #refresh(): Promise<void> {
    this.#reading ??= this.#load().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async #load(): Promise<void> {
    const pause = this.#triedAt + MIN_PAUSE_MS - performance.now();
    if (pause > 0) await sleep(pause);
    this.#triedAt = performance.now();
    const rows = await this.#read();
    const byHash = new Map(rows.filter((row) => !row.revoked_at).map((row) => [row.hash, row]));
    this.#keys = { readAt: this.#triedAt, everHadKeys: rows.length > 0, byHash };
  }
}
