import { Button, Menu, Progress, Text } from '@mantine/core';
import { IconGitCompare, IconPlayerPlay, IconPlayerStop, IconRefresh } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { pathOf } from '../../../model/api/client.ts';
import { RUN_ROUTES, type Run } from '../../../model/api/runs.ts';
import { Action } from '../../components/action.tsx';
import { PlainText } from '../../components/content/plain-text.tsx';
import { DownloadMenu } from '../../components/download-menu.tsx';
import { Delete, Fault } from '../../components/form.tsx';
import { Callout } from '../../components/marks.tsx';
import { Page } from '../../components/page.tsx';
import { DatasetLink, RunStatus } from '../../components/run-parts.tsx';
import { Loaded } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { isUnderWay, runQuery, runTitle } from '../../lib/evaluations.ts';
import { counted, formatCost, formatDuration } from '../../lib/format.ts';
import { useClock } from '../../lib/time.ts';
import { Rows } from './rows.tsx';
import { Summary } from './summary.tsx';

const FORMATS = { json: 'JSON, as Genkit writes it', jsonl: 'JSON lines', csv: 'CSV' };

export default function RunPage(): ReactNode {
  const { runId } = useParams({ strict: false });
  const query = useQuery(runQuery(runId));
  const change = useChange('runs', (call: 'cancelRun' | 'resumeRun') => api[call]({ params: { id: runId } }));
  const run = query.data;
  return (
    <Page
      title={run ? runTitle(run) : 'Run'}
      parent={
        <Link to="/evaluations" activeOptions={{ exact: true }}>
          Evaluations
        </Link>
      }
      badges={run && <RunStatus run={run} />}
      actions={run && <Actions run={run} change={change.mutate} />}
    >
      <Fault error={change.error} />
      <Loaded query={query}>{(loaded) => <Results key={loaded.id} run={loaded} />}</Loaded>
    </Page>
  );
}

function Actions({ run, change }: { run: Run; change: (call: 'cancelRun' | 'resumeRun') => void }): ReactNode {
  const { id, dataset, target, metrics, status, runner } = run;
  const navigate = useNavigate();
  if (isUnderWay(run)) {
    return (
      <Action needs="admin" icon={IconPlayerStop} onClick={() => change('cancelRun')}>
        Cancel the run
      </Action>
    );
  }
  const again = {
    dialog: 'new',
    dataset: dataset?.name,
    target: target ?? undefined,
    metrics: metrics.join() || undefined,
  };
  return (
    <>
      <Delete
        what="this run"
        consequence="Its rows and scores are deleted for good. Its dataset and traces stay."
        needs="admin"
        remove={() => api.deleteRun({ params: { id } }).then(() => navigate({ to: '/evaluations' }))}
      />
      <DownloadMenu
        label="Download"
        note="All rows with their scores"
        formats={FORMATS}
        hrefOf={(format) => pathOf(RUN_ROUTES.downloadRun, { params: { id }, query: { format } })}
      />
      {runner === 'server' && (status === 'cancelled' || status === 'failed') && (
        <Action needs="admin" icon={IconPlayerPlay} onClick={() => change('resumeRun')}>
          Resume
        </Action>
      )}
      {dataset && runner === 'server' && (
        <Action needs="admin" icon={IconRefresh} onClick={() => navigate({ to: '/evaluations', search: again })}>
          Run again
        </Action>
      )}
      <CompareMenu run={run} />
    </>
  );
}

/** The other runs on the same rows. The older of the two is the baseline. */
function CompareMenu({ run }: { run: Run }): ReactNode {
  const clock = useClock();
  const dataset = run.dataset?.name;
  const { data } = useQuery({
    queryKey: ['runs', 'latest', dataset],
    queryFn: () => api.listRuns({ query: { dataset } }),
    staleTime: 0,
  });
  const others = data?.runs.filter(({ id, source }) => id !== run.id && (dataset || source === run.source)) ?? [];
  if (others.length === 0) return null;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button leftSection={<IconGitCompare size={14} />}>Compare with</Button>
      </Menu.Target>
      <Menu.Dropdown>
        {others.slice(0, 10).map((other) => {
          const runs = (other.createdMs < run.createdMs ? [other.id, run.id] : [run.id, other.id]).join();
          return (
            <Menu.Item
              key={other.id}
              renderRoot={(props) => <Link to="/evaluations/compare" search={{ runs }} {...props} />}
            >
              {runTitle(other)}
              <Text size="xs" c="dimmed">
                {clock.moment(other.createdMs)}
              </Text>
            </Menu.Item>
          );
        })}
      </Menu.Dropdown>
    </Menu>
  );
}

function Results({ run }: { run: Run }): ReactNode {
  const { target, summary, warnings, error, total, done, createdMs, endedMs } = run;
  const clock = useClock();
  const { calls = 0, costUsd = null } = summary?.judging ?? {};
  return (
    <>
      <Text size="sm" c="dimmed" data-prose>
        {target ?? 'The responses'} on <DatasetLink run={run} /> · {clock.moment(createdMs)}
        {endedMs !== null && ` · took ${formatDuration(endedMs - createdMs)}`}
        {calls > 0 && ` · ${counted(calls, 'judge call')}, ${costUsd === null ? 'price unknown' : formatCost(costUsd)}`}
      </Text>
      {isUnderWay(run) && <Progress aria-label="Rows done" value={total ? (100 * done) / total : 0} />}
      {error !== null && <Fault error={new Error(error)} />}
      {warnings.map((warning) => (
        <Callout key={warning} tone="warn">
          {warning}
        </Callout>
      ))}
      {summary && summary.errors > 0 && (
        <Callout tone="bad">
          <PlainText
            text={`${counted(summary.errors, 'row')} of ${summary.rows} failed, and no mean includes them. The first: ${summary.firstError}`}
          />
        </Callout>
      )}
      {summary && summary.metrics.length > 0 && <Summary metrics={summary.metrics} />}
      <Rows run={run} />
    </>
  );
}
