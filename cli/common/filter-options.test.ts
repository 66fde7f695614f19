import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addFilterOptions, filterFrom } from './filter-options.ts';

const NOW = Date.UTC(2026, 0, 10);
const filterOf = (...args) => filterFrom(addFilterOptions(new Command()).parse(args, { from: 'user' }).opts(), NOW);

test('no flags match every trace', async () => {
  expect(await filterOf()).toEqual({});
});

test('flags become a filter', async () => {
  const where = ['metadata.a.b=x=1', 'score.faithfulness.max=0.5'].flatMap((condition) => ['--where', condition]);
  expect(
    await filterOf('--from', '2d', '--to', '2026-01-09', '--service-version', '1.10', '--no-error', ...where),
  ).toEqual({
    from: Date.UTC(2026, 0, 8),
    to: '2026-01-09',
    version: '1.10',
    error: false,
    metadata: { 'a.b': 'x=1' },
    score: { faithfulness: { max: 0.5 } },
  });
});

test.each([
  [['--from', 'yesterday'], 'from: must be an ISO 8601 time'],
  [['--from', '2026'], '--from 2026: give a date'],
  [['--where', 'tenant'], '--where takes key=value'],
  [['--where', 'flwo=a'], 'flwo'],
  [['--flow', 'a', '--where', 'flow=b'], 'flow is given twice'],
])('refuses %j', async (args, message) => {
  await expect(filterOf(...args)).rejects.toThrow(message);
});
