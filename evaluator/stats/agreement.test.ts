import { expect, test } from 'vitest';
import { kappaOf } from './agreement.ts';

const kappa = (bothPass, onlyJudgePasses, onlyHumanPasses, bothFail) =>
  kappaOf({ bothPass, onlyJudgePasses, onlyHumanPasses, bothFail });

test("gives Cohen's kappa, with an interval near the large-sample one", () => {
  // 70% agree, and 50% would by chance. The large-sample standard error is 0.127 for 50 cases.
  expect(kappa(2000, 500, 1000, 1500)).toEqual({
    mean: expect.closeTo(0.4),
    low: expect.closeTo(0.4 - 1.96 * 0.0127, 3),
    high: expect.closeTo(0.4 + 1.96 * 0.0127, 3),
  });
});

test('a few agreements are not certain, and one verdict throughout says nothing', () => {
  expect(kappa(2, 0, 0, 2).mean).toBe(1);
  expect(kappa(2, 0, 0, 2).low).toBeLessThan(0.2);
  expect(kappa(9, 0, 0, 0).mean).toBeNull();
});
