import { Text } from '@mantine/core';
import { IconTrendingDown, IconTrendingUp } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Run } from '../../../model/api/runs.ts';
import type { Comparison, Difference, MetricComparison } from '../../../model/run.ts';
import { Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { MetricName } from '../../components/scores/metric-name.tsx';
import { Table } from '../../components/table.tsx';
import { runTitle } from '../../lib/evaluations.ts';
import { formatCount, formatScore, UNKNOWN } from '../../lib/format.ts';

type DifferencesProps = { baseline: Run; run: Run; comparison: Comparison };

/** One run against the baseline, with the clear differences first. */
export function Differences({ baseline, run, comparison: { metrics, notCompared } }: DifferencesProps): ReactNode {
  const rows = metrics
    .flatMap((metric) => metric.differences.filter((found) => found.run === run.id).map((found) => ({ metric, found })))
    .sort((a, b) => Number(a.found.verdict === 'unclear') - Number(b.found.verdict === 'unclear'));
  const unpaired = rows.filter(({ found }) => found.pairs + found.lost === 0);
  const left = [
    ...notCompared.map(({ metric, reason }) => `${metric} (${reason})`),
    ...unpaired.map(({ metric }) => `${metric.metric} (no case has a score in both)`),
  ];
  return (
    <Panel
      title={runTitle(run)}
      note="Against the baseline, case by case. A difference counts only if its 95% interval leaves out 0."
      flush
    >
      <Table label={`${runTitle(run)} against the baseline`} columns={[undefined, '18%', '18%', 150, '15%', 156]}>
        <thead>
          <tr>
            <th>Metric</th>
            <th>
              <div>Baseline</div>
              <RunLink run={baseline} />
            </th>
            <th>
              <RunLink run={run} />
            </th>
            <th>Verdict</th>
            <th>Difference</th>
            <th data-number>Better / worse / same</th>
          </tr>
        </thead>
        <tbody>
          {rows
            .filter((row) => !unpaired.includes(row))
            .map(({ metric, found }) => (
              <tr key={metric.metric + metric.version} data-tone={found.verdict === 'worse' ? 'bad' : undefined}>
                <Text component="th" scope="row" inherit fw={550}>
                  <MetricName name={metric.metric} />
                </Text>
                <Mean run={baseline} metric={metric} />
                <Mean run={run} metric={metric} />
                <Verdict difference={found} />
                <td data-number>
                  {[found.wins, found.losses, found.ties].map(formatCount).join(' / ')}
                  {found.lost > 0 && (
                    <Text size="xs" c="var(--warn)">
                      {formatCount(found.lost)} no longer scored
                    </Text>
                  )}
                </td>
              </tr>
            ))}
        </tbody>
      </Table>
      {left.length > 0 && (
        <Text size="xs" c="dimmed" px="md" py="xs">
          Not compared: {left.join(', ')}.
        </Text>
      )}
    </Panel>
  );
}

export function RunLink({ run }: { run: Run }): ReactNode {
  return (
    <Link to="/evaluations/$runId" params={{ runId: run.id }} data-prose>
      {runTitle(run)}
    </Link>
  );
}

function Mean({ run, metric: { metric, version } }: { run: Run; metric: MetricComparison }): ReactNode {
  const summary = run.summary?.metrics.find((entry) => entry.metric === metric && entry.version === version);
  return <td>{summary ? <EstimateText estimate={summary} count={summary.count} /> : UNKNOWN}</td>;
}

const signed = (value: number): string => (value > 0 ? '+' : '') + formatScore(value);

/** A difference that chance explains is given only as its interval, so that no figure passes for a change. */
function Verdict({ difference }: { difference: Difference }): ReactNode {
  const { verdict, low, high, pairs } = difference;
  if (verdict === 'unclear') {
    return (
      <>
        <td>
          <Tag>No clear difference</Tag>
        </td>
        <Text component="td" size="xs" c="dimmed">
          {low === null || high === null ? 'too few cases' : `${signed(low)} to ${signed(high)}`} n=
          {formatCount(pairs)}
        </Text>
      </>
    );
  }
  return (
    <>
      <td>
        {verdict === 'better' ? (
          <Tag tone="good" icon={IconTrendingUp}>
            Better
          </Tag>
        ) : (
          <Tag tone="bad" icon={IconTrendingDown}>
            Worse
          </Tag>
        )}
      </td>
      <td>
        <EstimateText estimate={difference} count={pairs} format={signed} />
      </td>
    </>
  );
}
