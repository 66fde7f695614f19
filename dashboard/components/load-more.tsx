import { Button } from '@mantine/core';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';

/** Fetches a list's next page, if it has one. */
export function LoadMore({ query, children }: { query: UseInfiniteQueryResult; children: ReactNode }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <Button variant="default" mx="auto" loading={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
      {children}
    </Button>
  );
}

/** Reads on until `found`, as when the address names a row of a later page. */
export function useLoadUntil(query: UseInfiniteQueryResult, found: boolean): void {
  const { hasNextPage, isFetching, isError, fetchNextPage, dataUpdatedAt } = query;
  useEffect(() => {
    if (dataUpdatedAt && !found && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [found, hasNextPage, isFetching, isError, fetchNextPage, dataUpdatedAt]);
}
