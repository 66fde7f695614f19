import type { StatsQuery } from '../../model/api/stats.ts';
import { UserError } from '../../model/errors.ts';

type Interval = NonNullable<StatsQuery['interval']>;

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const LENGTHS: Record<Interval, number> = {
  minute: MINUTE,
  '5minutes': 5 * MINUTE,
  hour: HOUR,
  '6hours': 6 * HOUR,
  day: DAY,
  week: 7 * DAY,
};
const MAX_PERIODS = 2000;
const FIRST_MONDAY = 4 * DAY;

/** When the periods that cover `from` to `to` start, by the clock of `timeZone`. Weeks start on Monday. */
export function periodStarts(from: number, to: number, interval: Interval, timeZone: string): number[] {
  const length = LENGTHS[interval];
  if ((to - from) / length > MAX_PERIODS) {
    throw new UserError(`interval: that is over ${MAX_PERIODS} periods; choose a longer interval or a shorter time`);
  }
  const offsetAt = offsetsOf(timeZone);
  const first = Math.floor((from + offsetAt(from) - FIRST_MONDAY) / length) * length + FIRST_MONDAY;
  const starts: number[] = [];
  if (length <= HOUR) {
    // Short periods keep their length when the clocks change: an hour is then left out or comes twice.
    for (let start = first - offsetAt(from); start < to; start += length) starts.push(start);
    return starts;
  }
  for (let clock = first; ; clock += length) {
    // The first moment at which the zone's clock shows this time or, if it skips that time, a later one.
    const moments = [clock - DAY, clock + DAY].map((near) => clock - offsetAt(near));
    const start = Math.min(...moments.filter((moment) => moment + offsetAt(moment) >= clock));
    if (start >= to) return starts;
    if (start !== starts.at(-1)) starts.push(start);
  }
}

function offsetsOf(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  };
}

/** Period starts that reach two weeks back, and are the finer the more recent: days, hours, 5 minutes and minutes. */
export function lookBack(now: number): number[] {
  const starts: number[] = [];
  let end = Math.floor(now / MINUTE) * MINUTE + MINUTE;
  for (const [length, reach, next] of [
    [MINUTE, 10 * MINUTE, 5 * MINUTE],
    [5 * MINUTE, 30 * MINUTE, HOUR],
    [HOUR, DAY, DAY],
    [DAY, 14 * DAY, DAY],
  ] as const) {
    for (const first = Math.floor((now - reach) / next) * next; end > first; end -= length) starts.push(end - length);
  }
  return starts.reverse();
}
