import { expect, test } from 'vitest';
import { nextPageSize } from './trace-chunks.ts';

test.each([
  ['grows at most fourfold', 16, 0, 64],
  ['stops at a thousand', 500, 1000, 1000],
  ['shrinks at once to what fits in 8 MiB', 16, 80 * 2 ** 20, 2],
  ['always takes one', 1, 200 * 2 ** 20, 1],
])('a page %s', (_, size, bytes, next) => expect(nextPageSize(size, bytes)).toBe(next));
