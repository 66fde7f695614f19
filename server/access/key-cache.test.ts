import { expect, onTestFinished, test, vi } from 'vitest';
import { KeyCache } from './key-cache.ts';

function cacheWithClock() {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const read = vi.fn(async () => [{ hash: 'a' }, { hash: 'b', revoked_at: new Date() }]);
  return { cache: new KeyCache(read), read, pass: (ms) => (now += ms) };
}

test('a flood of requests costs one query, and so does a flood of wrong keys', async () => {
  const { cache, read, pass } = cacheWithClock();
  for (let request = 0; request < 1000; request++) await cache.recent();
  expect(read).toHaveBeenCalledTimes(1);
  pass(1);
  await Promise.all(Array.from({ length: 1000 }, () => cache.latest()));
  expect(read).toHaveBeenCalledTimes(2);
});

test('keys that could not be checked for two seconds are not trusted', async () => {
  const { cache, read, pass } = cacheWithClock();
  await cache.recent();
  read.mockRejectedValue(new Error('down'));
  pass(1500);
  expect([...(await cache.recent()).byHash.keys()]).toEqual(['a']);
  pass(501);
  await expect(cache.recent()).rejects.toThrow('down');
});
