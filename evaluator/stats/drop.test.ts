import { expect, test } from 'vitest';
import { seeded } from '../../testing/random.ts';
import { exposureOf, findDrop, hasRecovered } from './drop.ts';
import { addValue, emptySums } from './interval.ts';
import { lookBack } from './periods.ts';

const MINUTE = 60_000;
const DAY = 1440;

/** Traffic minute by minute, and the check that an alert makes of it at the end of any minute. */
function simulate(random, { perDay = 1000, minutes, passRateAt, weightOf = () => 1 }) {
  const start = Date.UTC(2027, 0) + Math.floor(random() * DAY) * MINUTE;
  const totals = [emptySums()];
  for (let minute = 0, arrival = 0; minute < minutes; minute++) {
    const sums = { ...totals[minute] };
    for (; arrival < minute + 1; arrival += (Math.log(1 / (1 - random())) * DAY) / perDay) {
      addValue(sums, Number(random() < passRateAt(minute)), weightOf());
    }
    totals.push(sums);
  }
  const alertsAt = (minute) => {
    const now = start + (minute + 1) * MINUTE - 1;
    const starts = lookBack(now);
    const periods = starts.map((time, i) => {
      const a = totals[Math.max(0, (time - start) / MINUTE)];
      const b = totals[Math.max(0, ((starts[i + 1] ?? now + 1) - start) / MINUTE)];
      return {
        n: b.n - a.n,
        w: b.w - a.w,
        wx: b.wx - a.wx,
        w2: b.w2 - a.w2,
        w2x: b.w2x - a.w2x,
        w2x2: b.w2x2 - a.w2x2,
      };
    });
    return findDrop(periods, exposureOf(periods, starts, now, 1)) !== undefined;
  };
  const firstAlert = (from, step = 1) => {
    for (let minute = from; minute < minutes; minute += step)
      if (alertsAt(minute)) return totals[minute + 1].n - totals[from].n;
    return Infinity;
  };
  return firstAlert;
}

test('a fall from 90% to 80% is alerted within 500 scored traces in 9 runs of 10', () => {
  const fall = 5 * DAY;
  const delays = Array.from({ length: 200 }, (_, seed) =>
    simulate(seeded(seed), { minutes: fall + DAY, passRateAt: (minute) => (minute < fall ? 0.9 : 0.8) })(fall),
  );
  expect(delays.filter((delay) => delay <= 500).length).toBeGreaterThanOrEqual(180);
});

test('30 days of steady traffic, checked every minute, raise a false alarm in at most 1 run of 20', () => {
  const runs = Array.from({ length: 40 }, (_, seed) =>
    simulate(seeded(seed), { minutes: 35 * DAY, passRateAt: () => 0.9 })(5 * DAY),
  );
  expect(runs.filter(Number.isFinite).length).toBeLessThanOrEqual(runs.length / 20);
}, 300_000);

test.each([
  ['light traffic from its first day', { perDay: 30, passRate: 0.7 }],
  ['heavy traffic', { perDay: 20_000, passRate: 0.99 }],
  ['uneven weights', { perDay: 1000, passRate: 0.9, uneven: true }],
])('false alarms stay rare for %s', (_, { perDay, passRate, uneven }) => {
  const runs = Array.from({ length: 40 }, (_, seed) => {
    const random = seeded(seed);
    const weightOf = () => (uneven && random() < 0.5 ? 20 : 1);
    return simulate(random, { perDay, minutes: 30 * DAY, passRateAt: () => passRate, weightOf })(0, 30);
  });
  expect(runs.filter(Number.isFinite).length).toBeLessThanOrEqual(2);
});

const period = (passes, count) => addValue(addValue(emptySums(), 1, 1, passes), 0, 1, count - passes);
const exposure = { perMonth: 30_000, slices: 1 };

test('names the period in which the fall began, and forgets one that has healed', () => {
  const periods = [period(900, 1000), period(905, 1000), period(150, 300), period(160, 300)];
  expect(findDrop(periods, exposure)).toMatchObject({ at: 2, before: { n: 2000 }, after: { n: 600 } });
  expect(hasRecovered([...periods, period(45, 50)], 0.9, exposure)).toBe(false);
  expect(findDrop([...periods, period(720, 800)], exposure)).toBeUndefined();
});

test('asks more of one slice among many, and ignores a tiny fall in huge traffic', () => {
  const periods = [period(4500, 5000), period(240, 300)];
  expect(findDrop(periods, exposure)).toBeDefined();
  expect(findDrop(periods, { ...exposure, slices: 1000 })).toBeUndefined();
  expect(findDrop([period(900_000, 1e6), period(890_000, 1e6)], exposure)).toBeUndefined();
});
