import { Button } from '@mantine/core';
import { IconX } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { pathOf } from '../../../model/api/client.ts';
import { ROUTES } from '../../../model/api/routes.ts';
import { AddToDataset } from '../../components/add-to-dataset.tsx';
import { DownloadMenu } from '../../components/download-menu.tsx';
import { formatCount } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';

/** What can be done with the selected traces or, if there are none, with all that match. */
export function ListActions({ selected }: { selected: Set<string> }): ReactNode {
  const { filter } = useScope();
  return (
    <>
      {selected.size > 0 && (
        <Button variant="subtle" color="gray" rightSection={<IconX size={14} />} onClick={() => selected.clear()}>
          {formatCount(selected.size)} selected
        </Button>
      )}
      <AddToDataset source={selected.size > 0 ? { traceIds: [...selected] } : { filter }} />
      <DownloadMenu
        label="Export"
        note="Every trace that matches the filters"
        hrefOf={(format) => pathOf(ROUTES.extractTraces, { filter: filter(), query: { format } })}
      />
    </>
  );
}
