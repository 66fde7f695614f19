import { Group, Stack, Text } from '@mantine/core';
import { IconListDetails, IconPencil } from '@tabler/icons-react';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Dataset, Example } from '../../../model/api/datasets.ts';
import { textOf } from '../../../model/content.ts';
import { Action } from '../../components/action.tsx';
import { CaseView } from '../../components/content/case-view.tsx';
import { Excerpt, InputExcerpt } from '../../components/excerpt.tsx';
import { Delete } from '../../components/form.tsx';
import { LoadMore, useLoadUntil } from '../../components/load-more.tsx';
import { Panel } from '../../components/page.tsx';
import { Sheet } from '../../components/run-parts.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { RowLink, Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { ExampleEditor } from './example-editor.tsx';

export function Examples({ dataset, version }: { dataset: Dataset; version: number }): ReactNode {
  const { name } = dataset;
  const [{ example, edit }, update] = useUrlState();
  const isNewest = version === dataset.version;
  // The newest keeps one key through its changes, so that the pages which are open stay open.
  const at = isNewest ? undefined : version;
  const query = useInfiniteQuery({
    queryKey: ['datasets', name, 'examples', at],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.listExamples({ params: { name }, query: { version: at, cursor }, signal }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    select: ({ pages }) => pages.flatMap(({ examples }) => examples),
    placeholderData: keepPreviousData,
  });
  const wanted = edit ?? example;
  const chosen = query.data?.find(({ id }) => id === wanted);
  useLoadUntil(query, wanted === undefined || chosen !== undefined);
  const close = (): void => update({ example: undefined, edit: undefined });
  return (
    <Stack gap={14}>
      <Loaded query={query}>
        {(examples) => (
          <Panel flush>
            {examples.length === 0 ? (
              <Empty
                icon={IconListDetails}
                title="No examples yet"
                text="Add one by hand, upload a file, or choose “Add to dataset” on a trace or a list of traces."
              />
            ) : (
              <Table label="Examples" columns={[56, undefined, undefined, 70, 130]}>
                <thead>
                  <tr>
                    <th data-number>#</th>
                    <th>Input</th>
                    <th>Reference</th>
                    <th>{examples.some(({ evalCase }) => evalCase.traceIds.length > 0) && 'From'}</th>
                    <td />
                  </tr>
                </thead>
                <tbody>
                  {examples.map((item, i) => (
                    <ExampleRow key={item.id} name={name} example={item} place={i + 1} editable={isNewest} />
                  ))}
                </tbody>
              </Table>
            )}
          </Panel>
        )}
      </Loaded>
      <LoadMore query={query}>Show more examples</LoadMore>
      {chosen &&
        (edit !== undefined && isNewest ? (
          <ExampleEditor key={chosen.id} dataset={dataset} example={chosen} close={close} />
        ) : (
          <Sheet title={`Example ${chosen.id}`} close={close}>
            <CaseView evalCase={chosen.evalCase} />
          </Sheet>
        ))}
    </Stack>
  );
}

type ExampleRowProps = { name: string; example: Example; place: number; editable: boolean };

function ExampleRow({ name, example: { id, evalCase }, place, editable }: ExampleRowProps): ReactNode {
  const [, update] = useUrlState();
  const removal = useChange('datasets', () => api.deleteExample({ params: { name, id } }));
  const [traceId] = evalCase.traceIds;
  return (
    <tr>
      <Text component="td" inherit c="dimmed" data-number>
        {place}
      </Text>
      <td>
        <RowLink changes={{ example: id }}>
          <InputExcerpt evalCase={evalCase} />
        </RowLink>
      </td>
      <td>
        <Excerpt text={textOf(evalCase.reference)} none="None" />
      </td>
      <td>
        {traceId && (
          <Link to="/traces/$traceId" params={{ traceId }}>
            Trace
          </Link>
        )}
      </td>
      <td>
        {editable && (
          <Group gap={6} justify="end" wrap="nowrap">
            <Action needs="review" px={8} aria-label={`Edit example ${place}`} onClick={() => update({ edit: id })}>
              <IconPencil size={14} />
            </Action>
            <Delete
              what={`example ${place}`}
              consequence="Earlier versions of the dataset keep it."
              needs="review"
              remove={removal.mutateAsync}
            />
          </Group>
        )}
      </td>
    </tr>
  );
}
