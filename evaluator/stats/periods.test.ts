import { expect, test } from 'vitest';
import { lookBack, periodStarts } from './periods.ts';

const startsOf = (from, to, interval, zone) =>
  periodStarts(Date.parse(from), Date.parse(to), interval, zone).map((ms) => new Date(ms).toISOString().slice(0, 16));

test('days follow the clock of the zone through daylight saving', () => {
  expect(startsOf('2027-03-27T12:00Z', '2027-03-29T12:00Z', 'day', 'Europe/Paris')).toEqual([
    '2027-03-26T23:00',
    '2027-03-27T23:00',
    '2027-03-28T22:00',
  ]);
  expect(startsOf('2027-11-07T12:00Z', '2027-11-08T12:00Z', 'day', 'America/New_York')).toEqual([
    '2027-11-07T04:00',
    '2027-11-08T05:00',
  ]);
});

test('a day whose midnight is skipped starts when its clock does', () => {
  expect(startsOf('2026-09-06T12:00Z', '2026-09-07T12:00Z', 'day', 'America/Santiago')).toEqual([
    '2026-09-06T04:00',
    '2026-09-07T03:00',
  ]);
});

test('hours follow a zone with an odd offset, and weeks start on Monday', () => {
  expect(startsOf('2027-01-01T00:00Z', '2027-01-01T01:00Z', 'hour', 'Asia/Kathmandu')).toEqual([
    '2026-12-31T23:15',
    '2027-01-01T00:15',
  ]);
  expect(startsOf('2027-01-02T00:00Z', '2027-01-05T00:00Z', 'week', 'UTC')).toEqual([
    '2026-12-28T00:00',
    '2027-01-04T00:00',
  ]);
});

test('refuses too many periods', () => {
  expect(() => startsOf('2020-01-01', '2027-01-01', 'hour', 'UTC')).toThrow(/over 2000 periods/);
});

test('looking back covers two weeks in order, ending with this minute', () => {
  const starts = lookBack(Date.parse('2027-01-20T10:07:30Z'));
  expect(starts).toEqual([...new Set(starts)].sort((a, b) => a - b));
  expect([starts[0], starts.at(-1)]).toEqual([Date.parse('2027-01-06'), Date.parse('2027-01-20T10:07Z')]);
});
