import { expect, test } from 'vitest';
import { mapInTurn } from './in-turn.ts';

test('one batch ends before the next begins, other work gets in between, and a failure stops no later batch', async () => {
  const seen = [];
  const work = async (item) => {
    for (const until = performance.now() + 2; performance.now() < until; );
    if (item === 'bad') throw new Error('broken');
    seen.push(item);
    return item.toUpperCase();
  };
  setImmediate(() => seen.push('other'));
  const batches = [['a', 'b'], ['bad'], ['c', 'd']].map((items) => mapInTurn(items, work));
  expect(await Promise.allSettled(batches)).toMatchObject([
    { value: ['A', 'B'] },
    { reason: { message: 'broken' } },
    { value: ['C', 'D'] },
  ]);
  expect(seen).toEqual(['a', 'other', 'b', 'c', 'd']);
});
