import { useQuery } from '@tanstack/react-query';
import { groupBy } from '../../../model/group-by.ts';
import { api } from '../../lib/api.ts';
import { useScope } from '../../lib/scope.ts';
import type { Marker } from './time-chart.tsx';
import { REFRESH_MS } from './use-series.ts';

/** When each version was first seen. A service's first marks the start of its data, not a change, and is left out. */
export function useReleases(): Marker[] {
  const scope = useScope();
  const { data: { releases = [] } = {} } = useQuery({
    queryKey: ['releases', scope.search],
    queryFn: ({ signal }) => api.listReleases({ filter: { ...scope.filter(), from: undefined }, signal }),
    refetchInterval: REFRESH_MS,
  });
  const services = groupBy(releases, ({ service }) => service);
  return [...services.values()]
    .flatMap((versions) => versions.slice(1))
    .map(({ service, version, firstMs }) => ({
      atMs: firstMs,
      label: services.size > 1 && service ? `${service} ${version}` : version,
    }));
}
