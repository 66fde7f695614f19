import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { CommitQueue } from './commit-queue.ts';
import { MemoryBudget } from './memory-budget.ts';
import { readBody } from './read-body.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

function reading() {
  const source = new PassThrough();
  return { source, outcome: readBody(source, new MemoryBudget(1e6).reserve()).catch((error) => error) };
}

test.each([
  ['stalls', 1, 5000, { kind: 'unavailable' }],
  ['trickles for ever', 9, 4000, { kind: 'unavailable' }],
  ['is merely slow', 5, 4000, Buffer.from('xxxxx')],
])('a sender that %s', async (_, chunks, pauseMs, expected) => {
  const { source, outcome } = reading();
  for (let i = 0; i < chunks; i++) {
    source.write('x');
    await vi.advanceTimersByTimeAsync(pauseMs);
  }
  source.end();
  expect(await outcome).toMatchObject(expected);
});

test('a sender that goes away ends the reading', async () => {
  const { source, outcome } = reading();
  source.destroy();
  expect(await outcome).toMatchObject({ kind: 'unavailable' });
});

test('one request may pass the budget without keeping the others out', () => {
  const budget = new MemoryBudget(100);
  const [large, small, third] = [budget.reserve(), budget.reserve(), budget.reserve()];
  large.grow(90);
  large.grow(500);
  small.grow(100);
  expect(() => third.grow(1)).toThrow('overloaded');
  large.release();
  expect(() => third.grow(500)).not.toThrow();
});

test('waiting requests share a commit, and are refused before their senders give up', async () => {
  const commits = [];
  const queue = new CommitQueue((fragments) => new Promise((finish) => commits.push({ fragments, finish })), 1);
  const first = queue.add(['a'], 1);
  queue.add(['b'], 1);
  queue.add(['c'], 1);
  commits[0].finish();
  await first;
  const late = queue.add(['d'], 1).catch((error) => error);
  await vi.advanceTimersByTimeAsync(5000);
  expect(await late).toMatchObject({ kind: 'unavailable' });
  expect(commits.map(({ fragments }) => fragments)).toEqual([['a'], ['b', 'c']]);
});
