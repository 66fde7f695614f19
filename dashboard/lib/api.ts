import {
  MutationCache,
  QueryCache,
  QueryClient,
  type UseQueryOptions,
  type UseQueryResult,
  useQuery,
} from '@tanstack/react-query';
import type { Caller } from '../../model/api/access.ts';
import { ApiError, createClient } from '../../model/api/client.ts';
import type { FilterValues } from '../../model/api/filter-values.ts';
import type { Status, TraceDetail } from '../../model/api/traces.ts';

export const api = createClient({ url: location.origin });

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    // A server on this machine is reachable even when the browser thinks that it is offline.
    queries: { networkMode: 'always', staleTime: 1000, retry: (failures, error) => failures < 1 && !isRefusal(error) },
    mutations: { networkMode: 'always' },
  },
});

export function isSignedOut(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

/** A sign-in can end at any time. Asking again who is signed in brings up the form. */
function noticeSignOut(error: Error): void {
  if (isSignedOut(error) && !isSignedOut(queryClient.getQueryState(callerQuery.queryKey)?.error))
    void queryClient.invalidateQueries({ queryKey: callerQuery.queryKey }, { cancelRefetch: false });
}

function isRefusal(error: Error): boolean {
  return error instanceof ApiError && error.status >= 400 && error.status < 500;
}

export function useStatus(): UseQueryResult<Status> {
  return useQuery({ queryKey: ['status'], queryFn: ({ signal }) => api.getStatus({ signal }), refetchInterval: 2000 });
}

export const filterValuesQuery = {
  queryKey: ['filter-values'],
  queryFn: (): Promise<FilterValues> => api.getFilterValues(),
  staleTime: 10_000,
};

/** Who is signed in, and what they may do. */
export const callerQuery = { queryKey: ['caller'], queryFn: (): Promise<Caller> => api.whoAmI(), staleTime: 60_000 };

export function traceQuery(traceId: string): UseQueryOptions<TraceDetail> {
  return { queryKey: ['trace', traceId], queryFn: ({ signal }) => api.getTrace({ params: { traceId }, signal }) };
}
