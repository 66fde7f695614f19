import { Switch, Text } from '@mantine/core';
import { useSet } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { FilterBar } from '../../components/filter-bar/filter-bar.tsx';
import { TimeRange } from '../../components/filter-bar/time-range.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { Loaded, NoMatches } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { counted } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { UntilFirstTrace } from '../connect/first-visit.tsx';
import { ListActions } from './list-actions.tsx';
import { TraceTable } from './trace-table.tsx';
import { useTraces } from './use-traces.ts';

export default function TracesPage(): ReactNode {
  return (
    <UntilFirstTrace>
      <Traces />
    </UntilFirstTrace>
  );
}

function Traces(): ReactNode {
  const scope = useScope();
  const [search, update] = useUrlState();
  const live = search.live !== 'false';
  const [held, setHeld] = useState(false);
  const selected = useSet<string>();
  const list = useTraces(scope, live && !held);
  const { data: stats, isPlaceholderData } = useQuery({
    queryKey: ['trace-list-stats', scope.search],
    queryFn: ({ signal }) => api.getStats({ filter: scope.filter(), signal }),
    refetchInterval: live && 10_000,
    placeholderData: keepPreviousData,
  });
  const metrics = stats?.metrics ?? [];
  return (
    <Page
      title="Traces"
      fill
      badges={
        stats &&
        !isPlaceholderData &&
        stats.traces > 0 && (
          <Text
            size="sm"
            c="dimmed"
            title="Evaluation runs and traces with no LLM work are listed, but left out of the statistics"
          >
            {counted(stats.traces, 'trace')} in the statistics
          </Text>
        )
      }
      actions={
        <>
          <Switch
            size="xs"
            mr="xs"
            label={live && held ? 'Live, held while you read' : 'Live'}
            labelPosition="left"
            checked={live}
            onChange={() => update({ live: live ? 'false' : undefined })}
          />
          <TimeRange />
        </>
      }
    >
      <FilterBar>{(list.data?.length ?? 0) + selected.size > 0 && <ListActions selected={selected} />}</FilterBar>
      <Loaded query={list}>
        {(traces) =>
          traces.length === 0 ? (
            <Panel>
              <NoMatches what="traces" />
            </Panel>
          ) : (
            <TraceTable
              key={JSON.stringify(scope.search)}
              traces={traces}
              metrics={isPlaceholderData ? [] : metrics}
              selected={selected}
              onHold={setHeld}
              loadMore={list.hasNextPage && !list.isFetching && !list.isError ? list.fetchNextPage : undefined}
            />
          )
        }
      </Loaded>
    </Page>
  );
}
