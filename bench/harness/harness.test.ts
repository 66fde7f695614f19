import { expect, test } from 'vitest';
import { decodeSpans } from '../../otlp/decode.ts';
import { splitByTrace } from '../../otlp/split.ts';
import { tableOf } from './report.ts';
import { loadOf, makeBatches, restamp } from './traffic.ts';

test('a row has the median of the runs, and meets its target only by the median of their own ratios', () => {
  const run = (value, theirs) => {
    return { what: 'Ingest', value, unit: 'spans/s', against: { name: 'peer', value: theirs, goal: { least: 2 } } };
  };
  expect(tableOf([run(1000, 1000), run(3000, 1000), run(6000, 4000)]).split('\n')[2]).toBe(
    '| Ingest | 3,000 spans/s | 1,000 to 6,000 | peer: 1,000 | 1.5× | ≥ 2× | **no** |',
  );
});

test('a restamped request holds as many valid traces, all of them new', () => {
  const [request] = loadOf(makeBatches('seed', { count: 10 })).requests;
  // The workload makes its first trace id of this very text.
  const { body } = restamp(request, { salt: 'seed/0', shiftMs: -5000 });
  expect(splitByTrace('traces', body).rejections).toEqual([]);
  const spans = [...decodeSpans(request.body), ...decodeSpans(body)];
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(20);
});
