import { expect, test } from 'vitest';
import { MemoryBudget } from './memory-budget.ts';
import { SpareBuffers } from './spare-buffers.ts';

const MB = 2 ** 20;

test('a buffer is lent again only once its request has recycled it', () => {
  const budget = new MemoryBudget(48 * MB);
  const [stored, failed] = [budget.reserve(), budget.reserve()];
  const [ofStored, ofFailed] = [stored.buffer(MB), failed.buffer(MB)];
  failed.release();
  stored.recycle();
  const next = budget.reserve();
  const [first, second] = [next.buffer(MB + 1000), next.buffer(MB)];
  expect(first.length).toBe(MB + 1000);
  expect(first.buffer === ofStored.buffer).toBe(true);
  expect([ofStored.buffer, ofFailed.buffer].includes(second.buffer)).toBe(false);
});

test('a buffer that is still in use outlasts the others of its request', () => {
  const budget = new MemoryBudget(48 * MB);
  const request = budget.reserve();
  const [body, fragments] = [request.buffer(MB).fill(1), request.buffer(MB).fill(1)];
  request.recycle(fragments.subarray(10, 20));
  for (let i = 0; i < 3; i++) budget.reserve().buffer(MB).fill(2);
  expect([body[0], fragments[0]]).toEqual([2, 1]);
});

test('spare buffers stay within their limit, and a small request does not get a large one', () => {
  const spares = new SpareBuffers(3 * MB);
  const taken = Array.from({ length: 5 }, () => spares.take(MB));
  for (const buffer of taken) spares.keep(buffer);
  expect(taken.includes(spares.take(MB / 4))).toBe(false);
  expect(taken.map(() => taken.indexOf(spares.take(MB)))).toEqual([4, 3, -1, -1, -1]);
});
