import { NativeSelect } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { GroupBy, StatsAnswer } from '../../../model/api/stats.ts';
import type { Filter } from '../../../model/filter.ts';
import { Panel } from '../../components/page.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { MetricName } from '../../components/scores/metric-name.tsx';
import { Loaded, Loading } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { api, filterValuesQuery } from '../../lib/api.ts';
import { formatCost, formatCount, formatDuration, UNKNOWN } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState } from '../../lib/url-state.ts';
import classes from './overview.module.css';
import { matching, titleOf } from './score-cards.tsx';
import { REFRESH_MS } from './use-series.ts';

const DIMENSIONS = ['flow', 'model', 'version', 'service', 'environment'];
const MAX_GROUPS = 30;

export function Breakdown(): ReactNode {
  const scope = useScope();
  const [{ by = 'flow' }, update] = useUrlState();
  const keys = useQuery(filterValuesQuery).data?.metadataKeys ?? [];
  const query = useQuery({
    queryKey: ['breakdown', scope.search, by],
    queryFn: ({ signal }) =>
      api.getStats({ filter: scope.filter(), query: { groupBy: by as GroupBy, groups: MAX_GROUPS }, signal }),
    refetchInterval: REFRESH_MS,
  });
  const choices = new Set([...DIMENSIONS, ...keys.map((key) => `metadata.${key}`), by]);
  return (
    <Panel
      title="Breakdown"
      note={query.data?.groups?.length === MAX_GROUPS && `The ${MAX_GROUPS} largest groups`}
      flush
      actions={
        <NativeSelect
          size="xs"
          aria-label="Break down by"
          value={by}
          data={[...choices].map((value) => ({ value, label: `By ${value}` }))}
          onChange={(event) => update({ by: event.target.value })}
        />
      }
    >
      <Loaded query={query} loading={<Loading rows={3} />}>
        {(stats) => <Groups by={by} stats={stats} />}
      </Loaded>
    </Panel>
  );
}

function Groups({ by, stats }: { by: string; stats: StatsAnswer }): ReactNode {
  const scope = useScope();
  const metrics = stats.metrics.filter(({ count }) => count > 0);
  const filterOf = (key: string): Filter =>
    by.startsWith('metadata.') ? { metadata: { [by.slice('metadata.'.length)]: key } } : { [by]: key };
  return (
    <Table label={`Breakdown by ${by}`}>
      <thead>
        <tr>
          <th>{by}</th>
          {['Traces', 'Failed', 'Median', 'Cost'].map((name) => (
            <th key={name} data-number>
              {name}
            </th>
          ))}
          {metrics.map((metric) => (
            <th key={`${metric.metric} ${metric.version}`} className={classes.score}>
              <MetricName name={titleOf(metric, metrics)} />
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {stats.groups?.map(({ key, ...group }) => (
          <tr key={JSON.stringify(key)}>
            <th scope="row" className={classes.group}>
              {key === null ? (
                <i>not set</i>
              ) : (
                <Link to="/traces" search={scope.narrowed(filterOf(key))} dir="auto" title={key}>
                  {key || '(empty)'}
                </Link>
              )}
            </th>
            <td data-number>{formatCount(group.traces)}</td>
            <td data-number>{formatCount(group.errors)}</td>
            <td data-number>{formatDuration(group.latencyMs?.p50)}</td>
            <td data-number title={group.unpriced > 0 ? `${formatCount(group.unpriced)} unpriced` : undefined}>
              {group.costUsd !== null && group.unpriced > 0 && '≥ '}
              {formatCost(group.costUsd)}
            </td>
            {metrics.map((metric) => {
              const own = matching(group, metric);
              return (
                <td key={`${metric.metric} ${metric.version}`} className={classes.score}>
                  {own?.count ? <EstimateText estimate={own} count={own.count} /> : UNKNOWN}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
