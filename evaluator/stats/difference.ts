import type { Estimate } from '../../model/api/stats.ts';
import type { MetricSummary } from '../../model/run.ts';
import { addValue, emptySums, estimateMean } from './interval.ts';

/** With exactly one, five wins in a row would pass for proof, which a fair coin gives too often. */
const IMAGINED = 1.25;

type Pair = [before: number, after: number];

/**
 * The mean of after minus before, with a 95% interval. Where nearer to 0 is better, it is of their distances from 0.
 *
 * About one imagined pair that went from one end of the range to the other is added each way, as Bonett and Price do
 * for paired proportions, so that five wins or all ties leave the doubt that they should. Where a metric states no
 * range, the values seen stand in for it, or 0 to 1 if they lie in that.
 */
export function estimateDifference(
  pairs: Pair[],
  { better, range }: Pick<MetricSummary, 'better' | 'range'>,
): Estimate {
  const measured = better === 'zero' ? Math.abs : (value: number): number => value;
  const sums = emptySums();
  let [least, most] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const pair of pairs) {
    const [before, after] = [measured(pair[0]), measured(pair[1])];
    addValue(sums, after - before);
    [least, most] = [Math.min(least, before, after), Math.max(most, before, after)];
  }
  if (sums.n === 0) return estimateMean(sums);
  const mean = sums.wx / sums.n;
  const bound = range ? widthOf(range, better) : least >= 0 && most <= 1 ? 1 : undefined;
  // A few values seldom reach the ends of their range.
  const width = bound ?? ((most - least) * (sums.n + 1)) / (sums.n - 1);
  if (width === 0 || (bound === undefined && sums.n < 2)) return { mean, low: null, high: null };
  const { low, high } = estimateMean(addValue(addValue(sums, -width, 1, IMAGINED), width, 1, IMAGINED));
  const limit = bound ?? Number.POSITIVE_INFINITY;
  return {
    mean,
    low: Math.max(-limit, Math.min(mean, low ?? mean)),
    high: Math.min(limit, Math.max(mean, high ?? mean)),
  };
}

function widthOf([low, high]: [number, number], better: MetricSummary['better']): number {
  return better === 'zero' ? Math.max(Math.abs(low), Math.abs(high)) : high - low;
}
