import { Menu, UnstyledButton } from '@mantine/core';
import type { ReactNode } from 'react';
import type { MetricStats } from '../../../model/api/stats.ts';
import { filterToQuery } from '../../../model/filter-query.ts';
import { Distribution } from '../../components/scores/distribution.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { MetricName } from '../../components/scores/metric-name.tsx';
import { formatCount } from '../../lib/format.ts';
import { scoreFilter } from '../../lib/metrics.ts';
import { useUrlState } from '../../lib/url-state.ts';
import classes from './traces.module.css';

/** A score column's head: the metric over all traces in scope, and a menu that filters by it. */
export function MetricHeader({ name, versions }: { name: string; versions: MetricStats[] }): ReactNode {
  const [, update] = useUrlState();
  const [stats] = versions;
  const only = (passed: boolean): void => update(filterToQuery(scoreFilter(name, { passed })));
  return (
    <th className={classes.metric}>
      <Menu position="bottom-start">
        <Menu.Target>
          <UnstyledButton title={name}>
            <span className={classes.metricName}>
              <MetricName name={name} />
            </span>
            {stats && <Distribution bins={stats.distribution} />}
            {stats && <EstimateText estimate={stats} count={stats.count} />}
          </UnstyledButton>
        </Menu.Target>
        <Menu.Dropdown>
          {versions.map(({ version, count, skipped, failed }) => (
            <Menu.Label key={version}>
              {versions.length > 1 && `Version ${version}${version === stats?.version ? ' (shown)' : ''}: `}
              {formatCount(count)} scored, {formatCount(skipped)} skipped, {formatCount(failed)} with an error
            </Menu.Label>
          ))}
          <Menu.Item disabled={!stats?.passRate} onClick={() => only(false)}>
            Only traces that did not pass
          </Menu.Item>
          <Menu.Item disabled={!stats?.passRate} onClick={() => only(true)}>
            Only traces that passed
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </th>
  );
}
