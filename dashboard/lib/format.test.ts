import { expect, test } from 'vitest';
import { formatCost, formatDuration, formatPercent, formatScore } from './format.ts';
import { clockOf } from './time.ts';

test('rounding never makes a rare event vanish', () => {
  expect([1, 0.99996, 0.996, 0.5, 0.0012, 0.00002, 0, null].map(formatScore)).toEqual([
    '1.00',
    '0.999',
    '0.996',
    '0.50',
    '0.0012',
    '2e-5',
    '0.00',
    '–',
  ]);
  expect([0, 0.00001, 0.125, 0.99999, 1].map(formatPercent)).toEqual(['0%', '<0.1%', '12.5%', '>99.9%', '100%']);
  expect([null, 0, 0.000027, 12.3].map(formatCost)).toEqual(['–', '$0', '$0.000027', '$12.30']);
});

test('durations get a unit that fits', () => {
  expect([0.25, 12.4, 999.7, 90_000, 7_200_000].map(formatDuration)).toEqual([
    '0.25 ms',
    '12 ms',
    '1 s',
    '1.5 min',
    '2 h',
  ]);
});

test.each([
  ['America/New_York', '2026-03-08T01:30', '2026-03-08T06:30:00.000Z'],
  ['America/New_York', '2026-03-08T03:30', '2026-03-08T07:30:00.000Z'],
  ['Asia/Kathmandu', '2026-01-01T00:00', '2025-12-31T18:15:00.000Z'],
  ['Not/AZone', '2026-01-01T00:00', '2026-01-01T00:00:00.000Z'],
])('in %s, %s is %s', (zone, shown, instant) => {
  expect(new Date(clockOf(zone).fromInput(shown)).toISOString()).toBe(instant);
  expect(clockOf(zone).toInput(Date.parse(instant))).toBe(shown);
});
