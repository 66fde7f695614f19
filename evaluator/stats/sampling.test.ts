import { expect, test } from 'vitest';
import { drawOf, upstreamProbability } from './sampling.ts';

test.each([
  ['', 1],
  ['ot=th:0', 1],
  ['ot=th:8', 0.5],
  ['a=b, ot=rv:0123456789abcd;th:c ,z=y', 0.25],
  ['ot=th:ffffffffffffff', 2 ** -56],
  ['ot=rv:0123456789abcd', 1],
  ['not=th:8', 1],
  ['ot=th:XYZ', 1],
])('the trace state "%s" announces a probability of %d', (traceState, probability) => {
  expect(upstreamProbability({ spans: [{ parentSpanId: null, traceState }] })).toBe(probability);
});

test('the draw is even for ids that an upstream sampler kept, and for ids that merely count', () => {
  const ids = Array.from({ length: 20_000 }, (_, i) => `${'f'.repeat(27)}${i.toString(16).padStart(5, '0')}`);
  expect(ids.filter((id) => drawOf(id) < 0.05).length / ids.length).toBeCloseTo(0.05, 2);
});
