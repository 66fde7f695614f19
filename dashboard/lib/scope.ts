import { useMemo } from 'react';
import { ApiError } from '../../model/api/client.ts';
import { describeIssues } from '../../model/errors.ts';
import { type Filter, filterSchema, inStatistics } from '../../model/filter.ts';
import { filterToQuery, queryToFilter } from '../../model/filter-query.ts';
import { DAY, HOUR, MINUTE } from './time.ts';
import { type Search, useUrlState } from './url-state.ts';

export const RANGES = [
  { id: '15m', label: 'Last 15 minutes', ms: 15 * MINUTE },
  { id: '1h', label: 'Last hour', ms: HOUR },
  { id: '24h', label: 'Last 24 hours', ms: DAY },
  { id: '7d', label: 'Last 7 days', ms: 7 * DAY },
  { id: '30d', label: 'Last 30 days', ms: 30 * DAY },
  { id: '90d', label: 'Last 90 days', ms: 90 * DAY },
  { id: 'all', label: 'All time', ms: undefined },
] as const;
const DEFAULT_RANGE = RANGES[3];
const TIME_KEYS = ['range', 'from', 'to', 'tz'];

/** Which traces a page is about. Filters have the same names in the address as in the API. */
export type Scope = {
  /** The time range, zone and filters: for query keys and for links that keep them. */
  search: Search;
  /** The time range and zone alone. */
  timeSearch: Search;
  /** The filters alone. */
  conditions: Record<string, string>;
  /** Undefined if the address gives fixed times. */
  range: (typeof RANGES)[number] | undefined;
  /** The filter as of now, since a range such as "last hour" moves. Throws if the address holds a faulty one. */
  filter(): Filter;
  /** The query of a link from a statistic to the traces behind it. */
  narrowed(filter: Filter): Search;
};

export function useScope(): Scope {
  const [search] = useUrlState();
  return useMemo(() => scopeOf(search), [search]);
}

function scopeOf(search: Search): Scope {
  const pick = (wanted: (key: string) => boolean): Record<string, string> =>
    Object.fromEntries(
      Object.entries(search).flatMap(([key, value]) => (value !== undefined && wanted(key) ? [[key, value]] : [])),
    );
  const isFilter = (key: string): boolean => Object.hasOwn(filterSchema.shape, key.split('.')[0] ?? '');
  const timeSearch = pick((key) => TIME_KEYS.includes(key));
  const conditions = pick((key) => isFilter(key) && !TIME_KEYS.includes(key));
  const isFixed = search.from !== undefined || search.to !== undefined;
  const range = isFixed ? undefined : (RANGES.find(({ id }) => id === search.range) ?? DEFAULT_RANGE);
  return {
    search: { ...timeSearch, ...conditions },
    timeSearch,
    conditions,
    range,
    filter: () => {
      const { data, error } = filterSchema.safeParse(queryToFilter(pick(isFilter)));
      if (error) throw new ApiError(`The filter in the address is not valid: ${describeIssues(error)}`, 400);
      return range?.ms ? { ...data, from: Date.now() - range.ms } : data;
    },
    narrowed: (filter) => ({
      ...timeSearch,
      ...filterToQuery({ production: inStatistics({ label: conditions.label }).production }),
      ...conditions,
      ...(filter.from !== undefined && { range: undefined }),
      ...filterToQuery(filter),
    }),
  };
}
