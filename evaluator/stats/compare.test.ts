import { expect, test } from 'vitest';
import { seeded } from '../../testing/random.ts';
import { caseWith } from '../../testing/scoring.ts';
import { compareRuns } from './compare.ts';
import { estimateDifference } from './difference.ts';

/** `values` has a number, null for a failed score or 'error' for a failed run, by case id. */
function run(name, values, { better = 'higher', range = [0, 1], version = '1', prompts = {} } = {}) {
  const rows = Object.entries(values).map(([id, value]) => ({
    evalCase: caseWith({ id, prompt: prompts[id] ?? id, ...(value === 'error' && { error: 'down' }) }),
    scores: value === 'error' ? [] : [{ metric: 'm', version, value, status: value === null ? 'failed' : 'scored' }],
  }));
  return { name, rows, metrics: [{ metric: 'm', better, range }] };
}

test('pairs by id, says what did not pair, and lets no run win because its rival failed', async () => {
  const { pairings, metrics } = await compareRuns([
    run('old', { a: 0.2, b: 0.9, c: 0.5, d: null, e: 1, f: 0, gone: 1 }),
    run('new', { added: 1, f: 1, e: 'error', d: 1, c: 0.5, b: 0.8, a: 0.6 }, { prompts: { f: 'another' } }),
  ]);
  const one = (id) => ({ count: 1, ids: [id] });
  expect(pairings).toEqual([
    {
      run: 'new',
      paired: 5,
      onlyInBaseline: one('gone'),
      onlyInRun: one('added'),
      differentPrompt: one('f'),
      newErrors: one('e'),
    },
  ]);
  expect(metrics).toMatchObject([{ cases: 3, winRates: [1 / 3, 1 / 3], tieRate: 1 / 3 }]);
  expect(metrics[0].differences).toMatchObject([
    {
      pairs: 3,
      lost: 1,
      mean: expect.closeTo(0.1),
      verdict: 'unclear',
      changed: [{ id: 'b', better: false }, { id: 'a' }],
    },
  ]);
});

test.each([
  ['higher', [0, 1], 'better'],
  ['lower', [1, 0], 'worse'],
  ['zero', [0, 1], 'better'],
])('where %s is better, going from -2 to 1', async (better, winRates, verdict) => {
  const all = (value) => Object.fromEntries(Array.from({ length: 30 }, (_, at) => [at, value]));
  const options = { better, range: [-2, 2] };
  const { metrics } = await compareRuns([run('a', all(-2), options), run('b', all(1), options)]);
  expect(metrics).toMatchObject([{ winRates, differences: [{ verdict }] }]);
});

test('of three runs, a sole best wins and a shared best ties', async () => {
  const runs = [run('a', { x: 1, y: 0.3, z: 1 }), run('b', { x: 0, y: 0.1 + 0.2, z: 0 }), run('c', { x: 0, y: 0 })];
  expect((await compareRuns(runs)).metrics).toMatchObject([{ cases: 2, winRates: [0.5, 0, 0], tieRate: 0.5 }]);
});

test('never compares versions, and refuses runs with no case in common', async () => {
  const comparison = await compareRuns([run('a', { x: 0 }), run('b', { x: 1 }, { version: '2' })]);
  expect(comparison).toMatchObject({ metrics: [], notCompared: [{ reason: 'a has version 1; b has version 2' }] });
  await expect(compareRuns([run('a', { x: 0 }), run('b', { y: 1 })])).rejects.toThrow('no id is in both');
  const reworded = run('b', { x: 1 }, { prompts: { x: 'other' } });
  await expect(compareRuns([run('a', { x: 0 }), reworded])).rejects.toThrow('"x", have different prompts');
});

test('ties and a few wins leave doubt', () => {
  const unit = { better: 'higher', range: [0, 1] };
  const ties = (count) => estimateDifference(Array(count).fill([1, 1]), unit);
  expect(ties(5)).toEqual({ mean: 0, low: expect.closeTo(-0.54, 2), high: expect.closeTo(0.54, 2) });
  expect(ties(1000).high).toBeCloseTo(0.003, 3);
  expect(estimateDifference(Array(5).fill([0, 1]), unit).low).toBeLessThan(0);
  expect(estimateDifference(Array(6).fill([0, 1]), unit).low).toBeGreaterThan(0);
  expect(estimateDifference(Array(5).fill([7, 7]), { ...unit, range: null })).toEqual({
    mean: 0,
    low: null,
    high: null,
  });
});

const flips = (up, down) => (random) => {
  const draw = random();
  return draw < up ? [0, 1] : draw < up + down ? [1, 0] : [1, 1];
};

test.each([
  ['no change', flips(0.2, 0.2), 0, [0, 1]],
  ['a coin', flips(0.5, 0.5), 0, [0, 1]],
  ['rare losses', flips(0, 0.05), -0.05, [0, 1]],
  ['many wins', flips(0.5, 0.1), 0.4, [0, 1]],
  ['nearly all wins', flips(0.9, 0), 0.9, [0, 1]],
  ['shares', (random) => [random(), Math.sqrt(random())], 1 / 6, [0, 1]],
  ['small gains and rare collapses', (random) => [0.9, random() < 0.05 ? 0 : 0.92], -0.026, [0, 1]],
  ['skewed, with no range', (random) => [-10 * Math.log(random()), -30 * Math.log(random())], 20, null],
])('the interval covers the true difference: %s', (_, draw, truth, range) => {
  const random = seeded(7);
  for (const size of [5, 10, 30, 200]) {
    const covered = Array.from({ length: 2000 }).filter(() => {
      const pairs = Array.from({ length: size }, () => draw(random));
      const { low, high } = estimateDifference(pairs, { better: 'higher', range });
      return low <= truth && truth <= high;
    });
    expect(covered.length / 2000, `${size} pairs`).toBeGreaterThan(0.94);
  }
});
