import { createHash } from 'node:crypto';

/** Keeps models' answers. A key is 64 hex digits, and a value is JSON text. */
export type ModelCache = {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string): Promise<void>;
};

/** Drops the least recently used answers once they pass `maxCharacters` in all. */
export function memoryCache(maxCharacters = 32_000_000): ModelCache {
  const entries = new Map<string, string>();
  let size = 0;
  function remove(key: string): string | undefined {
    const value = entries.get(key);
    if (value !== undefined) size -= key.length + value.length;
    entries.delete(key);
    return value;
  }
  function put(key: string, value: string): void {
    entries.set(key, value);
    size += key.length + value.length;
    while (size > maxCharacters) remove(entries.keys().next().value as string);
  }
  return {
    async get(key) {
      const value = remove(key);
      if (value !== undefined) put(key, value);
      return value;
    },
    async set(key, value) {
      remove(key);
      put(key, value);
    },
  };
}

export function hashOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

/** Gives the value that is kept for `identity`, or else computes and keeps it. */
export type Remember = (identity: unknown, compute: () => Promise<string>, signal: AbortSignal) => Promise<string>;

/** Callers that ask the same thing at once share one answer, which is how candidates come to share rubrics. */
export function rememberIn(cache: ModelCache): Remember {
  const running = new Map<string, Promise<string>>();

  // A cache that is down must not lose an answer that was paid for, or stop one being asked for.
  async function load(key: string, compute: () => Promise<string>): Promise<string> {
    const kept = await cache.get(key).catch(() => undefined);
    if (kept !== undefined) return kept;
    const value = await compute();
    await cache.set(key, value).catch(() => undefined);
    return value;
  }

  return async (identity, compute, signal) => {
    const key = hashOf(identity);
    for (let shared = running.get(key); shared; shared = running.get(key)) {
      // The other caller may fail for a reason of its own, such as its budget, so this one then tries for itself.
      const value = await shared.catch(() => undefined);
      if (value !== undefined) return value;
      signal.throwIfAborted();
    }
    const loading = load(key, compute).finally(() => running.delete(key));
    running.set(key, loading);
    return loading;
  };
}
