import { SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { MetricSummary } from '../../../model/run.ts';
import { Panel } from '../../components/page.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { formatCount, formatPercent } from '../../lib/format.ts';

export function Summary({ metrics }: { metrics: MetricSummary[] }): ReactNode {
  const isSkipped = ({ count, failed }: MetricSummary): boolean => count + failed === 0;
  const skipped = metrics.filter(isSkipped);
  return (
    <>
      <SimpleGrid minColWidth={210} spacing={14}>
        {metrics.map(
          (metric) => !isSkipped(metric) && <MetricCard key={metric.metric + metric.version} summary={metric} />,
        )}
      </SimpleGrid>
      {skipped.length > 0 && (
        <Text size="xs" c="dimmed">
          Skipped on every row:{' '}
          {skipped
            .map(({ metric, reason }) => (reason ? `${metric} (${reason.replace(/\.$/, '')})` : metric))
            .join(', ')}
          .
        </Text>
      )}
    </>
  );
}

function MetricCard({ summary }: { summary: MetricSummary }): ReactNode {
  const { metric, count, passRate, skipped, failed, reason, better } = summary;
  const notes = [
    skipped > 0 && `${formatCount(skipped)} skipped`,
    better !== 'higher' && `${better === 'lower' ? 'lower' : 'nearer to 0'} is better`,
  ].filter(Boolean);
  return (
    <Panel>
      <Stack component="article" aria-label={metric} gap={2}>
        <Text size="sm" fw={550} truncate>
          {metric}
        </Text>
        <EstimateText estimate={summary} count={count} large />
        {passRate && passRate.mean !== summary.mean && (
          <Text size="xs" c="dimmed">
            Pass rate <EstimateText estimate={passRate} count={count} format={formatPercent} />
          </Text>
        )}
        {notes.length > 0 && (
          <Text size="xs" c="dimmed">
            {notes.join(' · ')}
          </Text>
        )}
        {failed > 0 && (
          <Text size="xs" c="var(--warn)" lineClamp={3} title={reason ?? undefined}>
            {formatCount(failed)} could not be scored: {reason}
          </Text>
        )}
      </Stack>
    </Panel>
  );
}
