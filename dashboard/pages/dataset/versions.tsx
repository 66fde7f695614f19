import { IconHistory } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DatasetChange } from '../../../model/api/datasets.ts';
import { Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { RowLink, Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { formatCount } from '../../lib/format.ts';
import { useClock } from '../../lib/time.ts';

export function describeChange({ added, changed, removed }: DatasetChange): string {
  const made = Object.entries({ added, changed, removed }).filter(([, count]) => count > 0);
  return made.map(([what, count]) => `${formatCount(count)} ${what}`).join(', ') || 'Nothing changed';
}

export function Versions({ name }: { name: string }): ReactNode {
  const clock = useClock();
  const query = useQuery({
    queryKey: ['datasets', name, 'versions'],
    queryFn: ({ signal }) => api.listDatasetVersions({ params: { name }, signal }),
  });
  return (
    <Loaded query={query}>
      {({ versions }) => (
        <Panel flush>
          {versions.length === 0 ? (
            <Empty icon={IconHistory} title="No versions yet" text="Each change to the examples makes a version." />
          ) : (
            <Table label="Versions" columns={[140, undefined, 100, 170]}>
              <thead>
                <tr>
                  <th>Version</th>
                  <th>Change</th>
                  <th data-number>Examples</th>
                  <th data-number>Made</th>
                </tr>
              </thead>
              <tbody>
                {versions.map((made) => (
                  <tr key={made.version}>
                    <td>
                      <RowLink changes={{ at: String(made.version), view: undefined }}>Version {made.version}</RowLink>
                    </td>
                    <td>{describeChange(made)}</td>
                    <td data-number>{formatCount(made.size)}</td>
                    <td data-number>{clock.moment(made.createdMs)}</td>
                  </tr>
                ))}
              </tbody>
            </Table>
          )}
        </Panel>
      )}
    </Loaded>
  );
}
