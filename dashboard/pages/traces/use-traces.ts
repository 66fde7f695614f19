import { type UseInfiniteQueryResult, useInfiniteQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { TraceSummary } from '../../../model/api/traces.ts';
import { api, queryClient } from '../../lib/api.ts';
import type { Scope } from '../../lib/scope.ts';

type TracePage = Awaited<ReturnType<typeof api.listTraces>>;

/** The traces in scope, page by page. While `live`, the list is its first page, refreshed. */
export function useTraces(scope: Scope, live: boolean): UseInfiniteQueryResult<TraceSummary[]> {
  const query = useInfiniteQuery({
    queryKey: ['traces', scope.search],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.listTraces({ filter: scope.filter(), query: { limit: 100, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    select: tracesOf,
    refetchInterval: live && 2000,
    refetchOnWindowFocus: false,
  });
  // A refresh fetches every page that is loaded, one after another.
  const pages = Math.ceil((query.data?.length ?? 0) / 100);
  useEffect(() => {
    if (!live || pages <= 1) return;
    queryClient.setQueryData<{ pages: TracePage[] }>(
      ['traces', scope.search],
      (old) => old && { pages: old.pages.slice(0, 1), pageParams: [undefined] },
    );
  }, [live, pages, scope.search]);
  return query;
}

function tracesOf({ pages }: { pages: TracePage[] }): TraceSummary[] {
  return pages.flatMap(({ traces }) => traces);
}
