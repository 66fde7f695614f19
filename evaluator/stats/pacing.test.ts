import { expect, test } from 'vitest';
import { affordableShare } from './pacing.ts';

/** What a budget of 1,000 calls is spent on in each hour of some days, given the calls wanted in a minute. */
function spend(days, wantedAt) {
  const spent = [];
  let demand = Array(48).fill(0);
  for (let day = 0; day < days; day++) {
    demand = [...demand.slice(24), ...Array(24).fill(0)];
    spent.push(Array(24).fill(0));
    for (let minute = 0, left = 1000; minute < 1440; minute++) {
      const hour = minute / 60;
      for (let part = 0; part < 10; part++) {
        const wanted = wantedAt(hour, day) / 10;
        const calls = Math.min(left, wanted * affordableShare({ total: 1000, left, demand, hour }));
        left -= calls;
        spent[day][Math.floor(hour)] += calls;
        demand[24 + Math.floor(hour)] += wanted;
      }
    }
  }
  return spent;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number);

test('the evening is sampled as well as the morning', () => {
  const [first, second] = spend(2, () => 50);
  expect(sum(first.slice(18))).toBeGreaterThan(70);
  expect(sum(second.slice(18)) / sum(second.slice(0, 6))).toBeCloseTo(1, 1);
  expect(sum(second)).toBeGreaterThan(990);
});

test("the rate is even over a day's busy and quiet hours", () => {
  const [, second] = spend(2, (hour) => (hour >= 18 ? 100 : 10));
  expect(second[20] / second[8]).toBeCloseTo(10, 0);
});

test('traffic that fits the budget, and a short burst, are judged in full', () => {
  expect(spend(2, () => 0.6).map(sum)).toEqual([expect.closeTo(864, -1), expect.closeTo(864, -1)]);
  expect(sum(spend(1, (hour) => (hour === 9 ? 450 : 0))[0])).toBeCloseTo(450);
});

test('a surge still leaves something for the evening', () => {
  const [, second] = spend(2, (hour, day) => (day === 1 && hour >= 6 ? 100 : 0.3));
  expect(sum(second.slice(18))).toBeGreaterThan(70);
});
