import { IconPlayerPlay } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Action } from '../../components/action.tsx';
import { Page } from '../../components/page.tsx';
import { useUrlState } from '../../lib/url-state.ts';
import { NewRun } from './new-run.tsx';
import { RunList } from './run-list.tsx';

export default function EvaluationsPage(): ReactNode {
  const [{ dialog }, update] = useUrlState();
  return (
    <Page
      title="Evaluations"
      actions={
        <Action needs="admin" variant="filled" icon={IconPlayerPlay} onClick={() => update({ dialog: 'new' })}>
          Run new evaluation
        </Action>
      }
    >
      <RunList />
      {dialog === 'new' && <NewRun />}
    </Page>
  );
}
