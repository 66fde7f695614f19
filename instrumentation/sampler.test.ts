import { createHash } from 'node:crypto';
import { createTraceState, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { SamplingDecision } from '@opentelemetry/sdk-trace-base';
import { expect, test } from 'vitest';
import { ratioSampler } from './index.ts';

const HIGHEST = 'f'.repeat(32);
const keeps = (sampler, traceId, context = ROOT_CONTEXT) =>
  sampler.shouldSample(context, traceId).decision === SamplingDecision.RECORD_AND_SAMPLED;

test.each([
  [1, 'ot=th:0'],
  [0.5, 'ot=th:8'],
  [0.25, 'ot=th:c'],
  [0.96875, 'ot=th:08'],
])('a ratio of %d announces %s', (ratio, announced) => {
  expect(ratioSampler(ratio).shouldSample(ROOT_CONTEXT, HIGHEST).traceState.serialize()).toBe(announced);
});

test('keeps the announced share, from the threshold up', () => {
  const ids = Array.from({ length: 10_000 }, (_, index) => createHash('md5').update(`${index}`).digest('hex'));
  const sampler = ratioSampler(0.1);
  expect(ids.filter((id) => keeps(sampler, id)).length / ids.length).toBeCloseTo(0.1, 1.7);
  expect(keeps(ratioSampler(0.25), 'c0000000000000'.padStart(32, '1'))).toBe(true);
  expect(keeps(ratioSampler(0.25), 'bfffffffffffff'.padStart(32, 'f'))).toBe(false);
  expect(keeps(ratioSampler(0), HIGHEST)).toBe(false);
});

test("uses explicit randomness, and keeps other vendors' state", () => {
  const traceState = createTraceState('ot=th:0;rv:ffffffffffffff,other=1');
  const context = trace.setSpanContext(ROOT_CONTEXT, { traceId: HIGHEST, spanId: '1'.repeat(16), traceState });
  const result = ratioSampler(0.5).shouldSample(context, '1'.repeat(32));
  expect(result.traceState.serialize()).toBe('ot=th:8;rv:ffffffffffffff,other=1');
});

test.each([-1, 10, Number.NaN])('refuses a ratio of %d', (ratio) => {
  expect(() => ratioSampler(ratio)).toThrow('from 0 to 1');
});
