import type { Arrivals } from '../../store/fragments.ts';

/** How long nothing more must arrive, with and without the trace's top span, and the longest that any trace waits. */
export type SettlingTimes = { quietMs: number; incompleteQuietMs: number; longestMs: number };

export const SETTLING_TIMES: SettlingTimes = { quietMs: 1000, incompleteQuietMs: 30_000, longestMs: 300_000 };

/** When a trace settles if nothing more arrives. `since` is when its oldest unprocessed fragment arrived. */
export function settlesAt({ hasTop, last }: Arrivals, since: Date, times: SettlingTimes): Date {
  const quietMs = hasTop ? times.quietMs : times.incompleteQuietMs;
  return new Date(Math.min(last.getTime() + quietMs, since.getTime() + times.longestMs));
}
