import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { StatsAnswer, StatsQuery } from '../../../model/api/stats.ts';
import { toDate } from '../../../model/filter.ts';
import { api, filterValuesQuery, queryClient } from '../../lib/api.ts';
import { useScope } from '../../lib/scope.ts';
import { DAY, HOUR, MINUTE, useClock } from '../../lib/time.ts';

export type Period = NonNullable<StatsAnswer['series']>[number];

export const REFRESH_MS = 10_000;

/** The longest time that each interval is used for. */
const INTERVALS: [StatsQuery['interval'], number][] = [
  ['minute', 90 * MINUTE],
  ['5minutes', 6 * HOUR],
  ['hour', 3 * DAY],
  ['6hours', 14 * DAY],
  ['day', 100 * DAY],
];
// An app with a broken clock dates its traces in 1970, and the API refuses so many weeks.
const LONGEST = 3650 * DAY;

/** The statistics of the traces in scope, in total and over time. */
export function useSeries(): UseQueryResult<StatsAnswer> {
  const scope = useScope();
  const { zone: timeZone } = useClock();
  return useQuery({
    queryKey: ['series', scope.search],
    queryFn: async ({ signal }) => {
      const filter = scope.filter();
      const to = filter.to === undefined ? Date.now() : +toDate(filter.to);
      const first = async (): Promise<number> => (await queryClient.fetchQuery(filterValuesQuery)).firstMs ?? to;
      const from =
        filter.from === undefined
          ? Math.max(to - LONGEST, Math.min(await first(), to - 15 * MINUTE))
          : +toDate(filter.from);
      const interval = INTERVALS.find(([, longest]) => to - from <= longest)?.[0] ?? 'week';
      return api.getStats({ filter: { ...filter, from }, query: { interval, timeZone }, signal });
    },
    refetchInterval: ({ state }) => (state.data?.traces === 0 ? 2000 : REFRESH_MS),
  });
}
