import { Button, Checkbox, Stack, Text } from '@mantine/core';
import { IconFlask, IconGitCompare } from '@tabler/icons-react';
import { useInfiniteQuery } from '@tanstack/react-query';
import { Link, useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Run } from '../../../model/api/runs.ts';
import type { MetricSummary } from '../../../model/run.ts';
import { LoadMore } from '../../components/load-more.tsx';
import { Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { DatasetLink, RunStatus } from '../../components/run-parts.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { isUnderWay, runTitle } from '../../lib/evaluations.ts';
import { formatCount } from '../../lib/format.ts';
import { useClock } from '../../lib/time.ts';
import { useUrlState } from '../../lib/url-state.ts';

const SHOWN_METRICS = 3;

/** All runs, or those of one dataset. The ones that are ticked can be compared. */
export function RunList({ dataset }: { dataset?: string }): ReactNode {
  const [search, update] = useUrlState();
  const navigate = useNavigate();
  const query = useInfiniteQuery({
    queryKey: ['runs', { dataset }],
    queryFn: ({ pageParam: cursor, signal }) => api.listRuns({ query: { dataset, cursor, limit: 50 }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    select: ({ pages }) => pages.flatMap(({ runs }) => runs),
    refetchInterval: ({ state }) => (state.data?.pages[0]?.runs.some(isUnderWay) ? 1000 : 5000),
  });
  const ticked = search.runs?.split(',') ?? [];
  const toggle = (id: string): void => {
    const ids = ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id];
    update({ runs: ids.join() || undefined }, { replace: true });
  };
  const oldestFirst = (query.data ?? []).flatMap(({ id }) => (ticked.includes(id) ? [id] : [])).reverse();
  const compare = (
    <Button
      variant="default"
      leftSection={<IconGitCompare size={14} />}
      disabled={oldestFirst.length < 2}
      onClick={() => navigate({ to: '/evaluations/compare', search: { runs: oldestFirst.join() } })}
    >
      Compare
    </Button>
  );
  return (
    <Stack gap={14}>
      <Loaded query={query}>
        {(runs) =>
          runs.length === 0 ? (
            <Panel>
              <Empty
                icon={IconFlask}
                title="No evaluations yet"
                text="An evaluation runs a flow or model on a dataset and scores its answers. Runs of tracegrade eval:flow and eval:run are listed here too."
              />
            </Panel>
          ) : (
            <Panel title="Runs" note="Tick two or more to compare them." actions={compare} flush>
              <Table label="Runs" columns={[42, undefined, 130, 60, 330]}>
                <thead>
                  <tr>
                    <td />
                    <th>Run</th>
                    <th>Status</th>
                    <th data-number>Rows</th>
                    <th>Mean scores</th>
                  </tr>
                </thead>
                <tbody>
                  {runs.map((run) => (
                    <RunRow key={run.id} run={run} ticked={ticked.includes(run.id)} toggle={toggle} />
                  ))}
                </tbody>
              </Table>
            </Panel>
          )
        }
      </Loaded>
      <LoadMore query={query}>Show older runs</LoadMore>
    </Stack>
  );
}

function RunRow({ run, ticked, toggle }: { run: Run; ticked: boolean; toggle: (id: string) => void }): ReactNode {
  const { id, summary, done, createdMs } = run;
  const clock = useClock();
  // A metric on which all rows agree says least about a run.
  const varies = ({ stdev }: MetricSummary): number => Number((stdev ?? 0) > 0);
  const metrics = (summary?.metrics ?? []).filter(({ count }) => count > 0).sort((a, b) => varies(b) - varies(a));
  return (
    <tr data-tone={run.status === 'failed' ? 'bad' : undefined}>
      <td>
        <Checkbox
          size="xs"
          radius="sm"
          aria-label={`Compare ${runTitle(run)}`}
          checked={ticked}
          onChange={() => toggle(id)}
        />
      </td>
      <td>
        <Text inherit truncate fw={500}>
          <Link to="/evaluations/$runId" params={{ runId: id }}>
            {runTitle(run)}
          </Link>
        </Text>
        <Text inherit truncate c="dimmed" data-prose>
          <time>{clock.moment(createdMs)}</time> · <DatasetLink run={run} />
        </Text>
      </td>
      <td>
        <RunStatus run={run} />{' '}
        {summary && summary.errors > 0 && <Tag tone="bad">{formatCount(summary.errors)} failed</Tag>}
      </td>
      <td data-number>{formatCount(run.total ?? done)}</td>
      <td>
        {metrics.slice(0, SHOWN_METRICS).map((metric) => (
          <div key={metric.metric + metric.version} style={{ display: 'grid', gridTemplateColumns: '140px 1fr' }}>
            <Text inherit truncate>
              {metric.metric}
            </Text>
            <EstimateText estimate={metric} count={metric.count} />
          </div>
        ))}
        {metrics.length > SHOWN_METRICS && (
          <Text size="xs" c="dimmed">
            and {metrics.length - SHOWN_METRICS} more
          </Text>
        )}
      </td>
    </tr>
  );
}
