import { Text } from '@mantine/core';
import { IconDatabase, IconPlus } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Dataset } from '../../../model/api/datasets.ts';
import { Action } from '../../components/action.tsx';
import { Tag } from '../../components/marks.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { datasetsQuery } from '../../lib/evaluations.ts';
import { formatCount, UNKNOWN } from '../../lib/format.ts';
import { useClock } from '../../lib/time.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { DatasetSettings } from './settings.tsx';

export default function DatasetsPage(): ReactNode {
  const [{ dialog }, update] = useUrlState();
  const query = useQuery(datasetsQuery);
  const create = (label: string): ReactNode => (
    <Action needs="review" variant="filled" icon={IconPlus} onClick={() => update({ dialog: 'new' })}>
      {label}
    </Action>
  );
  return (
    <Page title="Datasets" actions={create('New dataset')}>
      <Loaded query={query}>
        {({ datasets }) => (
          <Panel flush>
            {datasets.length === 0 ? (
              <Empty
                icon={IconDatabase}
                title="No datasets yet"
                text="A dataset holds the examples that you run a flow or model on. Write them, upload a file, or add traces from the Traces page."
              >
                {create('Create the first')}
              </Empty>
            ) : (
              <Table label="Datasets" columns={[undefined, 80, 200, 90, 76, 150]}>
                <thead>
                  <tr>
                    <th>Name</th>
                    <th>Type</th>
                    <th>Checked against</th>
                    <th data-number>Examples</th>
                    <th data-number>Version</th>
                    <th data-number>Changed</th>
                  </tr>
                </thead>
                <tbody>
                  {datasets.map((dataset) => (
                    <DatasetRow key={dataset.name} {...dataset} />
                  ))}
                </tbody>
              </Table>
            )}
          </Panel>
        )}
      </Loaded>
      {dialog === 'new' && <DatasetSettings close={() => update({ dialog: undefined })} />}
    </Page>
  );
}

function DatasetRow({ name, description, type, target, size, version, updatedMs }: Dataset): ReactNode {
  const clock = useClock();
  return (
    <tr>
      <td>
        <Text inherit truncate fw={500}>
          <Link to="/datasets/$name" params={{ name }}>
            {name}
          </Link>
        </Text>
        <Text inherit truncate c="dimmed">
          {description}
        </Text>
      </td>
      <td>
        <Tag>{type}</Tag>
      </td>
      <td>{target ?? UNKNOWN}</td>
      <td data-number>{formatCount(size)}</td>
      <td data-number>{version}</td>
      <td data-number>{clock.moment(updatedMs)}</td>
    </tr>
  );
}
