import { addSums, emptySums, type Sums, subtractSums, withImaginedValues } from './interval.ts';

// Tests for a fall in values from 0 to 1, where higher is better. They are CUSUM tests for a halving of the odds, as
// from 90% to 82% or from 99% to 98%. A larger fall is found sooner, and a much smaller one never, however heavy the
// traffic. They keep no state, so scores that come late or are replaced count where they belong.

/** The chance of a false alarm in 30 days of steady traffic that the threshold aims at, over all slices together. */
const FALSE_ALARMS = 0.01;

/** `perMonth` is how many values a slice gets in 30 days. The more chances for a false alarm, the higher the bar. */
export type Exposure = { perMonth: number; slices: number };

export function exposureOf(periods: Sums[], periodStarts: number[], now: number, slices: number): Exposure {
  const days = (now - (periodStarts[periods.findIndex(({ n }) => n > 0)] ?? now)) / 86_400_000;
  return { perMonth: (periods.reduce((count, { n }) => count + n, 0) * 30) / Math.max(days, 1), slices };
}

/** `at` is the first period after the fall, and `level` what the values were before it. */
export type Drop = { at: number; before: Sums; after: Sums; level: number };

/** The likeliest fall at or after the period `earliest`, if it is significant and has not healed. */
export function findDrop(periods: Sums[], exposure: Exposure, earliest = 1): Drop | undefined {
  const before = emptySums();
  const after = periods.reduce(addSums, emptySums());
  let best: Drop | undefined;
  let most = 1;
  for (let at = 1; at < periods.length; at++) {
    const moved = periods[at - 1] as Sums;
    addSums(before, moved);
    subtractSums(after, moved);
    const strength = at >= earliest && periods[at]?.n ? strengthOfDrop(before, after, exposure) : 0;
    if (strength < most) continue;
    most = strength;
    best = { at, before: { ...before }, after: { ...after }, level: levelOf(before) };
  }
  return best && !hasRecovered(periods.slice(best.at), best.level, exposure) ? best : undefined;
}

/** From 1 up, `after` is significantly below `before`. */
export function strengthOfDrop(before: Sums, after: Sums, exposure: Exposure): number {
  if (before.n < 1 || after.n < 1 || after.wx / after.w >= before.wx / before.w) return 0;
  const level = levelOf(before);
  const evidence = evidenceOfFall(after, level, Math.max(before.w2 / before.w, after.w2 / after.w));
  if (evidence <= 0) return 0;
  // CUSUM takes the level as known. This second test allows for a baseline that was merely lucky.
  const pooled = (before.wx + after.wx) / (before.w + after.w);
  const variance = pooled * (1 - pooled) * (before.w2 / before.w ** 2 + after.w2 / after.w ** 2);
  const difference = (before.wx / before.w - after.wx / after.w) ** 2 / variance / 2;
  return Math.min(evidence, difference / 0.8) / thresholdOf(level, exposure);
}

/** Whether the latest periods show, as surely as a fall must be shown, that the values are back at `level`. */
export function hasRecovered(periods: Sums[], level: number, exposure: Exposure): boolean {
  const latest = emptySums();
  return periods.toReversed().some((period) => {
    addSums(latest, period);
    return latest.n > 0 && -evidenceOfFall(latest, level, latest.w2 / latest.w) >= thresholdOf(level, exposure);
  });
}

export function levelOf(sums: Sums): number {
  const { w, wx } = withImaginedValues(sums, [0, 1]);
  return wx / w;
}

/** The log-likelihood ratio for halved odds. `unit` is the weight that counts as one observation. */
function evidenceOfFall({ w, wx }: Sums, level: number, unit: number): number {
  return ((w - wx) * Math.LN2 - w * Math.log(2 - level)) / unit;
}

/** On steady traffic, a CUSUM with threshold h gives a false alarm about once in e^h / drift values. */
function thresholdOf(level: number, { perMonth, slices }: Exposure): number {
  const drift = Math.log(2 - level) - (1 - level) * Math.LN2;
  return Math.log((Math.max(2, perMonth * drift) * slices) / FALSE_ALARMS);
}
