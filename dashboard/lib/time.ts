import { useSearch } from '@tanstack/react-router';
import type { Search } from './url-state.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const LOCAL_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Writes times in one zone: the address's `tz`, or else the browser's. */
export type Clock = {
  zone: string;
  zoneName: string;
  /** Jan 2 */
  day(ms: number): string;
  /** 14:05 */
  time(ms: number): string;
  /** Jan 2, 14:05:09, with the year if it is not this one. */
  moment(ms: number): string;
  /** Jan 2, 14:00 – 20:00 */
  period(fromMs: number, toMs: number): string;
  /** To and from the value of a `datetime-local` input. */
  toInput(ms: number): string;
  fromInput(value: string): number;
};

/** Making one takes milliseconds, and every row of a list asks for it. */
const clocks = new Map<string | undefined, Clock>();

export function useClock(): Clock {
  const zone = useSearch({ strict: false, select: (search: Search) => search.tz });
  if (!clocks.has(zone)) clocks.set(zone, clockOf(zone));
  return clocks.get(zone) as Clock;
}

export function clockOf(zone = LOCAL_ZONE): Clock {
  const format = (options: Intl.DateTimeFormatOptions, locale = 'en'): Intl.DateTimeFormat =>
    new Intl.DateTimeFormat(locale, { timeZone: zone, hourCycle: 'h23', ...options });
  try {
    format({});
  } catch {
    return clockOf('UTC');
  }
  const date = { month: 'short', day: 'numeric' } as const;
  const time = { hour: '2-digit', minute: '2-digit' } as const;
  const year = format({ year: 'numeric' });
  const dated = (options: Intl.DateTimeFormatOptions): ((ms: number) => Intl.DateTimeFormat) => {
    const [short, long] = [format(options), format({ ...options, year: 'numeric' })];
    return (ms) => (year.format(ms) === year.format() || Math.abs(Date.now() - ms) < 90 * DAY ? short : long);
  };
  const [moment, minute] = [dated({ ...date, ...time, second: '2-digit' }), dated({ ...date, ...time })];
  // Swedish dates are in ISO order.
  const iso = format({ dateStyle: 'short', timeStyle: 'short' }, 'sv');
  const toInput = (ms: number): string => iso.format(ms).replace(' ', 'T');
  const offsetAt = (ms: number): number => Date.parse(`${toInput(ms)}Z`) - ms;
  const [day, clock] = [format(date), format(time)];
  return {
    zone,
    zoneName: zone.replaceAll('_', ' '),
    day: day.format,
    time: clock.format,
    moment: (ms) => moment(ms).format(ms),
    period: (from, to) =>
      `${minute(from).format(from)} – ${toInput(from).slice(0, 10) === toInput(to).slice(0, 10) ? clock.format(to) : minute(to).format(to)}`,
    toInput,
    fromInput: (value) => {
      const shown = Date.parse(`${value}Z`);
      return shown - offsetAt(shown - offsetAt(shown));
    },
  };
}
