import { queryOptions } from '@tanstack/react-query';
import type { Run } from '../../model/api/runs.ts';
import { api } from './api.ts';

export const datasetsQuery = queryOptions({ queryKey: ['datasets'], queryFn: () => api.listDatasets() });

export const targetsQuery = queryOptions({ queryKey: ['targets'], queryFn: () => api.listTargets() });

/** Asking loads the target's code, so the answer is kept for a while. */
export const targetQuery = (name: string | null | undefined) =>
  queryOptions({
    queryKey: ['targets', name],
    queryFn: () => api.getTarget({ params: { name: name ?? '' } }),
    enabled: Boolean(name),
    staleTime: 30_000,
  });

export const runQuery = (id: string) =>
  queryOptions({
    queryKey: ['runs', id],
    queryFn: ({ signal }) => api.getRun({ params: { id }, signal }),
    refetchInterval: ({ state }) => state.data !== undefined && isUnderWay(state.data) && 500,
  });

export function isUnderWay({ status }: Run): boolean {
  return status === 'queued' || status === 'running';
}

export function runTitle({ name, target, dataset, source }: Run): string {
  const rows = dataset?.name ?? source ?? 'given rows';
  return name ?? (target === null ? rows : `${target} on ${rows}`);
}
