import { Group, Stack, Text } from '@mantine/core';
import { useInfiniteQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Absent, Message, SPEAKERS, Turn } from '../../components/content/message.tsx';
import { LoadMore } from '../../components/load-more.tsx';
import { Columns, Page, Panel } from '../../components/page.tsx';
import { didNotPass, ScoreBadge } from '../../components/scores/score-badge.tsx';
import { ScoreList } from '../../components/scores/score-list.tsx';
import { Loaded } from '../../components/states.tsx';
import { TraceTags } from '../../components/trace-tags.tsx';
import { api } from '../../lib/api.ts';
import { formatDuration } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';

type SessionTurn = Awaited<ReturnType<typeof api.getSession>>['turns'][number];

export default function SessionPage(): ReactNode {
  const { sessionId } = useParams({ strict: false });
  const { search } = useScope();
  const query = useInfiniteQuery({
    queryKey: ['session', sessionId],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.getSession({ params: { sessionId }, query: { cursor, limit: 25 }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ cursor }) => cursor,
  });
  const back = (
    <Link to="/sessions" search={search} activeOptions={{ exact: true }}>
      Sessions
    </Link>
  );
  return (
    <Page title={sessionId} parent={back}>
      <Loaded query={query}>
        {({ pages }) => (
          <Columns
            side={
              <Panel title="Session scores" flush>
                <ScoreList
                  scores={pages[0]?.scores ?? []}
                  none="None. A rule with the scope “session” scores a conversation once it has gone quiet."
                />
              </Panel>
            }
          >
            <LoadMore query={query}>Show earlier turns</LoadMore>
            {pages
              .toReversed()
              .flatMap(({ turns }) => turns.map((turn) => <TurnPanel key={turn.trace.traceId} turn={turn} />))}
          </Columns>
        )}
      </Loaded>
    </Page>
  );
}

function TurnPanel({ turn: { trace, prompt, response } }: { turn: SessionTurn }): ReactNode {
  const { timeSearch } = useScope();
  const clock = useClock();
  const applied = trace.scores.filter(({ status }) => status !== 'skipped');
  return (
    <Panel
      title={trace.flow}
      note={
        <Group gap="xs">
          {clock.moment(trace.startMs)} · {formatDuration(trace.durationMs)} <TraceTags trace={trace} />
        </Group>
      }
      actions={
        <Text size="xs">
          <Link to="/traces/$traceId" params={{ traceId: trace.traceId }} search={timeSearch}>
            Open the trace
          </Link>
        </Text>
      }
    >
      <Stack gap="sm">
        {prompt && <Message content={prompt} />}
        {response ? (
          <Message content={response} />
        ) : (
          <Turn {...SPEAKERS.model}>
            <Absent>No response was recorded.</Absent>
          </Turn>
        )}
        <Group gap={4} pl={33}>
          {[...applied.filter(didNotPass), ...applied.filter((score) => !didNotPass(score))].map((score) => (
            <ScoreBadge key={`${score.metric} ${score.version}`} score={score} named />
          ))}
        </Group>
      </Stack>
    </Panel>
  );
}
