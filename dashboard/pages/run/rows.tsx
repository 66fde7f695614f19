import { Text } from '@mantine/core';
import { IconCircleCheck, IconClock } from '@tabler/icons-react';
import { useInfiniteQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import type { Run } from '../../../model/api/runs.ts';
import type { RowResult } from '../../../model/run.ts';
import { Excerpt, InputExcerpt, OutputExcerpt } from '../../components/excerpt.tsx';
import { LoadMore, useLoadUntil } from '../../components/load-more.tsx';
import { Panel } from '../../components/page.tsx';
import { isBadRow, RowDetails, RowFilter, RowScores, Sheet } from '../../components/run-parts.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { RowLink, Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { isUnderWay } from '../../lib/evaluations.ts';
import { counted } from '../../lib/format.ts';
import { useUrlState } from '../../lib/url-state.ts';

export function Rows({ run }: { run: Run }): ReactNode {
  const { id, status } = run;
  const [search, update] = useUrlState();
  const failing = search.failing === 'true';
  const query = useInfiniteQuery({
    queryKey: ['runs', id, 'rows', failing],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.listRunRows({ params: { id }, query: { cursor, failing, limit: 50 }, signal }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    select: ({ pages }) => pages.flatMap(({ rows }) => rows),
    refetchInterval: isUnderWay(run) && 1000,
  });
  // The last rows come after the last poll.
  useEffect(() => void (status && query.refetch()), [status, query.refetch]);
  const chosen = query.data?.find(({ index }) => String(index + 1) === search.row);
  useLoadUntil(query, search.row === undefined || chosen !== undefined);
  const onlyFailing = <RowFilter name="failing" label="Only rows with a problem" />;
  return (
    <>
      <Panel title="Results" note={counted(run.done, 'row')} actions={onlyFailing} flush>
        <Loaded query={query}>
          {(rows) =>
            rows.length === 0 ? (
              <NoRows run={run} failing={failing} />
            ) : (
              <Table label="Results" columns={[52, undefined, undefined, undefined, '28%']} top>
                <thead>
                  <tr>
                    <th data-number>#</th>
                    <th>Input</th>
                    <th>Output</th>
                    <th>Context</th>
                    <th>Scores</th>
                  </tr>
                </thead>
                <tbody>
                  {rows.map((row) => (
                    <Row key={row.index} row={row} />
                  ))}
                </tbody>
              </Table>
            )
          }
        </Loaded>
      </Panel>
      <LoadMore query={query}>Show more rows</LoadMore>
      {chosen && (
        <Sheet title={`Row ${search.row}`} close={() => update({ row: undefined })}>
          <RowDetails title="What happened" row={chosen} />
        </Sheet>
      )}
    </>
  );
}

function NoRows({ run, failing }: { run: Run; failing: boolean }): ReactNode {
  if (failing && run.done > 0) return <Empty icon={IconCircleCheck} tone="neutral" title="No row has a problem" />;
  if (!isUnderWay(run)) return <Empty icon={IconClock} tone="neutral" title="No row was finished" />;
  return <Empty icon={IconClock} title="Waiting for the first row" text="Rows appear here as they are scored." />;
}

function Row({ row }: { row: RowResult }): ReactNode {
  const { index, evalCase } = row;
  const { context, unrecorded } = evalCase;
  return (
    <tr data-tone={isBadRow(row) ? 'bad' : undefined}>
      <Text component="td" inherit c="dimmed" data-number>
        {index + 1}
      </Text>
      <td>
        <RowLink changes={{ row: String(index + 1) }}>
          <InputExcerpt evalCase={evalCase} />
        </RowLink>
      </td>
      <td>
        <OutputExcerpt evalCase={evalCase} />
      </td>
      <td>
        <Excerpt text={context[0]?.text ?? ''} none={unrecorded?.includes('context') ? 'Not recorded' : 'None'} />
        {context.length > 1 && (
          <Text size="xs" c="dimmed">
            and {counted(context.length - 1, 'more document')}
          </Text>
        )}
      </td>
      <td>
        <RowScores scores={row.scores} brief />
      </td>
    </tr>
  );
}
