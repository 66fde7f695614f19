import { SimpleGrid, Stack, Text } from '@mantine/core';
import { IconEqual } from '@tabler/icons-react';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Run } from '../../../model/api/runs.ts';
import type { RowResult } from '../../../model/run.ts';
import type { Score } from '../../../model/score.ts';
import { InputExcerpt, OutputExcerpt } from '../../components/excerpt.tsx';
import { LoadMore, useLoadUntil } from '../../components/load-more.tsx';
import { Panel } from '../../components/page.tsx';
import { RowDetails, RowFilter, RowScores, Sheet } from '../../components/run-parts.tsx';
import { didNotPass } from '../../components/scores/score-badge.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { RowLink, Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { runTitle } from '../../lib/evaluations.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { RunLink } from './differences.tsx';

type Case = { id: string; rows: (RowResult | null)[] };

const ABSENT = (
  <Text component="i" inherit c="dimmed">
    Not in this run
  </Text>
);

/** Each of the baseline's cases, with every run's answer beside it. */
export function Cases({ runs }: { runs: Run[] }): ReactNode {
  const [search, update] = useUrlState();
  const changed = search.changed === 'true';
  const ids = runs.map(({ id }) => id).join();
  const query = useInfiniteQuery({
    queryKey: ['runs', 'cases', ids, changed, runs.map(({ done }) => done)],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.listComparedRows({ query: { runs: ids, changed, cursor, limit: 50 }, signal }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    select: ({ pages }) => pages.flatMap(({ cases }) => cases),
    placeholderData: (previous, last) => (last?.queryKey[2] === ids ? keepPreviousData(previous) : undefined),
  });
  const chosen = query.data?.find(({ id }) => id === search.case);
  useLoadUntil(query, query.data?.length !== 0 && (search.case === undefined || chosen !== undefined));
  const onlyChanged = <RowFilter name="changed" label="Only cases whose scores differ" />;
  return (
    <>
      <Panel title="Row by row" note="With the scores that differ or did not pass." actions={onlyChanged} flush>
        <Loaded query={query}>
          {(cases) =>
            cases.length === 0 ? (
              <Empty icon={IconEqual} tone="neutral" title={changed ? 'No case differs' : 'The baseline has no rows'} />
            ) : (
              <Table label="Row by row" columns={[230, ...runs.map(() => (runs.length > 3 ? 260 : undefined))]} top>
                <thead>
                  <tr>
                    <th>Input</th>
                    {runs.map((run, i) => (
                      <th key={i}>
                        {i === 0 && 'Baseline: '}
                        <RunLink run={run} />
                      </th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {cases.map((item) => (
                    <CaseRow key={item.id} {...item} />
                  ))}
                </tbody>
              </Table>
            )
          }
        </Loaded>
      </Panel>
      <LoadMore query={query}>Show more rows</LoadMore>
      {chosen && (
        <Sheet title={`Case ${chosen.id}`} size="90%" close={() => update({ case: undefined })}>
          <SimpleGrid cols={Math.min(runs.length, 3)} spacing={14}>
            {chosen.rows.map((row, i) => {
              const title = runTitle(runs[i] as Run);
              return row ? (
                <RowDetails key={i} title={title} row={row} />
              ) : (
                <Panel key={i} title={title}>
                  {ABSENT}
                </Panel>
              );
            })}
          </SimpleGrid>
        </Sheet>
      )}
    </>
  );
}

function CaseRow({ id, rows }: Case): ReactNode {
  const [first] = rows;
  const outcomeOf = (score: Score | undefined): unknown => (score?.status === 'scored' ? score.value : score?.status);
  const isTelling = (score: Score): boolean =>
    didNotPass(score) ||
    rows.some((row) => row && outcomeOf(row.scores.find(({ metric }) => metric === score.metric)) !== outcomeOf(score));
  return (
    <tr>
      <td>
        <RowLink changes={{ case: id }}>{first ? <InputExcerpt evalCase={first.evalCase} /> : id}</RowLink>
      </td>
      {rows.map((row, i) => (
        <td key={i}>
          {row ? (
            <Stack gap={4}>
              <OutputExcerpt evalCase={row.evalCase} />
              <RowScores scores={row.scores.filter(isTelling)} />
            </Stack>
          ) : (
            ABSENT
          )}
        </td>
      ))}
    </tr>
  );
}
