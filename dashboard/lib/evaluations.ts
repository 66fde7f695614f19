import { queryOptions, type UseQueryOptions } from '@tanstack/react-query';
import type { Run } from '../../model/api/runs.ts';
import { api } from './api.ts';

export const datasetsQuery = queryOptions({ queryKey: ['datasets'], queryFn: () => api.listDatasets() });

export const targetsQuery = queryOptions({ queryKey: ['targets'], queryFn: () => api.listTargets() });

/** Asking loads the target's code, so the answer is kept for a while. */
export function targetQuery(
  name: string | null | undefined,
): UseQueryOptions<Awaited<ReturnType<typeof api.getTarget>>> {
  return {
    queryKey: ['targets', name],
    queryFn: () => api.getTarget({ params: { name: name ?? '' } }),
    enabled: Boolean(name),
    staleTime: 30_000,
  };
}

export function runQuery(id: string): UseQueryOptions<Run> {
  return {
    queryKey: ['runs', id],
    queryFn: ({ signal }) => api.getRun({ params: { id }, signal }),
    refetchInterval: ({ state }) => state.data !== undefined && isUnderWay(state.data) && 500,
  };
}

export function isUnderWay({ status }: Run): boolean {
  return status === 'queued' || status === 'running';
}

export function runTitle({ name, target, dataset, source }: Run): string {
  const rows = dataset?.name ?? source ?? 'given rows';
  return name ?? (target === null ? rows : `${target} on ${rows}`);
}
