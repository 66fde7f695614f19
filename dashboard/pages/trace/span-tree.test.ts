import { expect, test } from 'vitest';
import { spanRows, visibleRows } from './span-tree.ts';

const spans = (...pairs) => pairs.map(([spanId, parentSpanId = null]) => ({ spanId, parentSpanId }));
const outline = (rows) => rows.map(({ span, depth }) => `${'-'.repeat(depth)}${span.spanId}`).join(' ');

test('lists every span once, whatever its parent', () => {
  const rows = spanRows(
    spans(['b', 'a'], ['a'], ['c', 'b'], ['d', 'a'], ['lost', 'gone'], ['x', 'y'], ['y', 'x'], ['z', 'z']),
  );
  expect(outline(rows)).toBe('a -b --c -d lost x -y z');
  expect(outline(visibleRows(rows, new Set(['b', 'x'])))).toBe('a -b -d lost x z');
});

test('takes a chain deeper than the call stack', () => {
  const rows = spanRows(Array.from({ length: 50_000 }, (_, i) => ({ spanId: `s${i}`, parentSpanId: `s${i - 1}` })));
  expect([rows[0].descendants, rows.at(-1).depth]).toEqual([49_999, 49_999]);
});
