import type { Estimate } from '../../model/api/stats.ts';

/** Sums over values x with weights w: n, Σw, Σwx, Σw², Σw²x and Σw²x². They add up across rows, hours and machines. */
export type Sums = { n: number; w: number; wx: number; w2: number; w2x: number; w2x2: number };

export const Z_95 = 1.959964;

export function emptySums(): Sums {
  return { n: 0, w: 0, wx: 0, w2: 0, w2x: 0, w2x2: 0 };
}

export function addValue(sums: Sums, x: number, w = 1, times = 1): Sums {
  return addSums(sums, {
    n: times,
    w: times * w,
    wx: times * w * x,
    w2: times * w * w,
    w2x: times * w * w * x,
    w2x2: times * w * w * x * x,
  });
}

export function addSums(into: Sums, { n, w, wx, w2, w2x, w2x2 }: Sums): Sums {
  into.n += n;
  into.w += w;
  into.wx += wx;
  into.w2 += w2;
  into.w2x += w2x;
  into.w2x2 += w2x2;
  return into;
}

export function subtractSums(from: Sums, { n, w, wx, w2, w2x, w2x2 }: Sums): Sums {
  return addSums(from, { n: -n, w: -w, wx: -wx, w2: -w2, w2x: -w2x, w2x2: -w2x2 });
}

/** The sums of `factor` × x + `offset`. */
export function rescale({ n, w, wx, w2, w2x, w2x2 }: Sums, factor: number, offset: number): Sums {
  const squares = factor ** 2 * w2x2 + 2 * factor * offset * w2x + offset ** 2 * w2;
  return { n, w, wx: factor * wx + offset * w, w2, w2x: factor * w2x + offset * w2, w2x2: squares };
}

export function estimateShare(count: number, total: number): Estimate {
  return estimateMean(addValue(addValue(emptySums(), 1, 1, count), 0, 1, total - count), [0, 1]);
}

/** The variance of the weighted mean. */
export function varianceOfMean({ w, wx, w2, w2x, w2x2 }: Sums): number {
  const mean = wx / w;
  return Math.max(0, w2x2 - 2 * mean * w2x + mean * mean * w2) / (w * w);
}

/**
 * The weighted mean with a 95% interval.
 *
 * With a `range`, about two imagined values at each end of it are added first, as Agresti and Coull do for a
 * proportion. They get the weight of a typical sampled value, so the interval allows for failures that a small or
 * all-pass sample happened to miss. With no range it is Student's interval, which needs two values.
 */
export function estimateMean(sums: Sums, range?: readonly [number, number]): Estimate {
  if (sums.n < 1) return { mean: null, low: null, high: null };
  const clamp = (value: number): number => (range ? Math.min(range[1], Math.max(range[0], value)) : value);
  const mean = clamp(sums.wx / sums.w);
  if (range) {
    const padded = withImaginedValues(sums, range);
    const [centre, margin] = [padded.wx / padded.w, Z_95 * Math.sqrt(varianceOfMean(padded))];
    return { mean, low: Math.min(mean, clamp(centre - margin)), high: Math.max(mean, clamp(centre + margin)) };
  }
  if (sums.n < 2) return { mean, low: null, high: null };
  const freedom = Math.max(1, (sums.w * sums.w) / sums.w2 - 1);
  const margin = studentT95(freedom) * Math.sqrt((varianceOfMean(sums) * (freedom + 1)) / freedom);
  return { mean, low: mean - margin, high: mean + margin };
}

export function withImaginedValues(sums: Sums, range: readonly [number, number]): Sums {
  return range.reduce((padded, end) => addValue(padded, end, sums.w2 / sums.w, Z_95 ** 2 / 2), { ...sums });
}

/** Fisher's expansion in 1/ν, with a last term that makes it exact at ν = 1. */
function studentT95(freedom: number): number {
  return [Z_95, 2.37227, 2.8225, 2.55585, 1.58953, 1.40609].reduce((sum, term, i) => sum + term / freedom ** i, 0);
}
