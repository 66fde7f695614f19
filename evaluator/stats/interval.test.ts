import { describe, expect, test } from 'vitest';
import { seeded } from '../../testing/random.ts';
import { addValue, emptySums, estimateMean, estimateShare, rescale } from './interval.ts';

const sumsOf = (values) => values.reduce((sums, value) => addValue(sums, value), emptySums());

test('a share has the Agresti-Coull interval', () => {
  const { mean, low, high } = estimateShare(81, 263);
  expect([mean, low, high]).toEqual([81 / 263, expect.closeTo(0.2552, 4), expect.closeTo(0.3663, 4)]);
});

test('a few passes do not look certain', () => {
  expect(estimateShare(5, 5)).toEqual({ mean: 1, low: expect.closeTo(0.511, 3), high: 1 });
  expect(estimateShare(0, 0)).toEqual({ mean: null, low: null, high: null });
});

test("values with no range have Student's interval", () => {
  expect(estimateMean(sumsOf([1, 3])).high).toBeCloseTo(2 + 12.706, 2);
  expect(estimateMean(sumsOf([1, 2, 3, 4, 5])).high).toBeCloseTo(3 + 2.776 * Math.sqrt(0.5), 2);
  expect(estimateMean(sumsOf([7]))).toEqual({ mean: 7, low: null, high: null });
});

test('rescaled sums are the sums of the rescaled values', () => {
  expect(rescale(sumsOf([1, 2, 5]), 2, -1)).toEqual(sumsOf([1, 3, 9]));
});

describe.each([
  { errors: 0.05, errorsPass: 0.4, restPass: 0.9 },
  { errors: 0.1, errorsPass: 0.2, restPass: 0.95 },
  { errors: 0.02, errorsPass: 0.5, restPass: 0.7 },
])('with errors always sampled and the rest at 5% (%o)', ({ errors, errorsPass, restPass }) => {
  test.each([200, 2000, 20_000])('the interval covers the truth of %i traces', (traces) => {
    const random = seeded(traces);
    const truth = errors * errorsPass + (1 - errors) * restPass;
    let [covered, coveredSeen] = [0, 0];
    for (let run = 0; run < 4000; run++) {
      const counts = [0, 0, 0, 0];
      let passes = 0;
      // One draw gives whether it is an error and whether it passes, and a second whether it is sampled.
      for (let i = 0; i < traces; i++) {
        const draw = random();
        const isError = draw < errors;
        const passed = isError ? draw < errors * errorsPass : draw < errors + (1 - errors) * restPass;
        passes += Number(passed);
        if (isError || random() < 0.05) counts[2 * Number(isError) + Number(passed)]++;
      }
      const sums = counts.reduce((all, times, kind) => addValue(all, kind % 2, kind < 2 ? 20 : 1, times), emptySums());
      const { low, high } = estimateMean(sums, [0, 1]);
      covered += Number(low <= truth && truth <= high);
      coveredSeen += Number(low <= passes / traces && passes / traces <= high);
    }
    expect(covered / 4000).toBeGreaterThanOrEqual(0.93);
    // The rate among the very traces that were sent is nearer to the sample than the app's own rate is.
    expect(coveredSeen / 4000).toBeGreaterThanOrEqual(0.93);
    if (traces === 20_000) expect(covered / 4000).toBeLessThanOrEqual(0.97);
  });
});
