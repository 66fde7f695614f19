import { hashJson } from '../metrics/canonical-json.ts';
import { ModelError } from './model-error.ts';

/** Keeps models' answers. A key is 32 hex digits, and a value is JSON text. */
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
    const key = hashJson(identity);
    for (let shared = running.get(key); shared; shared = running.get(key)) {
      try {
        return await shared;
      } catch (error) {
        // If the other caller was aborted or ran out of budget, this one tries for itself.
        if (error instanceof ModelError && error.failure !== 'stopped') throw error;
      }
      signal.throwIfAborted();
    }
    const loading = load(key, compute).finally(() => running.delete(key));
    running.set(key, loading);
    return loading;
  };
}
