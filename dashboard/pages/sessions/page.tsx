import { Text } from '@mantine/core';
import { useInfiniteQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { SessionSummary } from '../../../model/api/sessions.ts';
import { FilterBar } from '../../components/filter-bar/filter-bar.tsx';
import { TimeRange } from '../../components/filter-bar/time-range.tsx';
import { LoadMore } from '../../components/load-more.tsx';
import { Tag } from '../../components/marks.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { Loaded, NoMatches } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { formatCost, formatCount, UNKNOWN } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';
import { UntilFirstTrace } from '../connect/first-visit.tsx';

export default function SessionsPage(): ReactNode {
  return (
    <UntilFirstTrace>
      <Sessions />
    </UntilFirstTrace>
  );
}

function Sessions(): ReactNode {
  const scope = useScope();
  const query = useInfiniteQuery({
    queryKey: ['sessions', scope.search],
    queryFn: ({ pageParam: cursor, signal }) => api.listSessions({ filter: scope.filter(), query: { cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    select: ({ pages }) => pages.flatMap(({ sessions }) => sessions),
  });
  return (
    <Page title="Sessions" actions={<TimeRange />}>
      <FilterBar />
      <Loaded query={query}>
        {(sessions) => (
          <Panel flush>
            {sessions.length === 0 ? (
              <NoMatches
                what="sessions"
                text="Traces form a session when they share a session.id or gen_ai.conversation.id attribute."
              />
            ) : (
              <Table label="Sessions" columns={[undefined, 140, 150, 64, 96, 150]}>
                <thead>
                  <tr>
                    <th>Session and its latest prompt</th>
                    <th>User</th>
                    <th>Problems</th>
                    <th data-number>Turns</th>
                    <th data-number>Cost</th>
                    <th data-number>Latest turn</th>
                  </tr>
                </thead>
                <tbody>
                  {sessions.map((session) => (
                    <SessionRow key={session.sessionId} session={session} />
                  ))}
                </tbody>
              </Table>
            )}
          </Panel>
        )}
      </Loaded>
      <LoadMore query={query}>Show older sessions</LoadMore>
    </Page>
  );
}

function SessionRow({ session }: { session: SessionSummary }): ReactNode {
  const { sessionId, prompt, userId, traces, errors, notPassed, costUsd, lastMs } = session;
  const { search } = useScope();
  const clock = useClock();
  return (
    <tr data-tone={errors + notPassed > 0 ? 'bad' : undefined}>
      <td>
        <Text inherit truncate fw={500}>
          <Link to="/sessions/$sessionId" params={{ sessionId }} search={search}>
            {sessionId}
          </Link>
        </Text>
        <Text inherit truncate c="dimmed">
          <bdi>{prompt || <i>No prompt text</i>}</bdi>
        </Text>
      </td>
      <td>
        <Text inherit truncate>
          {userId ?? UNKNOWN}
        </Text>
      </td>
      <td>
        {notPassed > 0 && <Tag tone="bad">{formatCount(notPassed)} did not pass</Tag>}{' '}
        {errors > 0 && <Tag tone="bad">{formatCount(errors)} failed</Tag>}
      </td>
      <td data-number>{formatCount(traces)}</td>
      <td data-number>{formatCost(costUsd)}</td>
      <td data-number>{clock.moment(lastMs)}</td>
    </tr>
  );
}
