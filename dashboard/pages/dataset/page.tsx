import { Button, Group, Tabs, Text } from '@mantine/core';
import { IconPlayerPlay, IconPlus, IconSettings, IconUpload } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { pathOf } from '../../../model/api/client.ts';
import { DATASET_ROUTES, type Dataset } from '../../../model/api/datasets.ts';
import { Action } from '../../components/action.tsx';
import { DownloadMenu } from '../../components/download-menu.tsx';
import { Delete } from '../../components/form.tsx';
import { Callout, Tag } from '../../components/marks.tsx';
import { Page } from '../../components/page.tsx';
import { Loaded } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { formatCount } from '../../lib/format.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { DatasetSettings } from '../datasets/settings.tsx';
import { RunList } from '../evaluations/run-list.tsx';
import { ExampleEditor } from './example-editor.tsx';
import { Examples } from './examples.tsx';
import { Upload } from './upload.tsx';
import { Versions } from './versions.tsx';

export default function DatasetPage(): ReactNode {
  const { name } = useParams({ strict: false });
  const query = useQuery({
    queryKey: ['datasets', name],
    queryFn: ({ signal }) => api.getDataset({ params: { name }, signal }),
  });
  const dataset = query.data;
  return (
    <Page
      title={name}
      parent={
        <Link to="/datasets" activeOptions={{ exact: true }}>
          Datasets
        </Link>
      }
      badges={dataset && <Tag>{dataset.type}</Tag>}
      actions={dataset && <Actions dataset={dataset} />}
    >
      <Loaded query={query}>{(loaded) => <Contents dataset={loaded} />}</Loaded>
    </Page>
  );
}

/** The version on show: the address's `at`, or else the newest. */
function useVersion(dataset: Dataset): number {
  const [{ at }] = useUrlState();
  return at === undefined ? dataset.version : Number(at);
}

function Actions({ dataset }: { dataset: Dataset }): ReactNode {
  const { name, target } = dataset;
  const [{ at }, update] = useUrlState();
  const navigate = useNavigate();
  const version = useVersion(dataset);
  const evaluation = { dialog: 'new', dataset: name, at, target: target ?? undefined };
  return (
    <>
      <Delete
        what="this dataset"
        consequence="All its versions are deleted for good. Its runs keep their rows."
        needs="admin"
        remove={() => api.deleteDataset({ params: { name } }).then(() => navigate({ to: '/datasets' }))}
      />
      <Action needs="review" icon={IconSettings} onClick={() => update({ dialog: 'settings' })}>
        Settings
      </Action>
      <DownloadMenu
        label="Download"
        note={`Version ${version}`}
        hrefOf={(format) => pathOf(DATASET_ROUTES.downloadDataset, { params: { name }, query: { version, format } })}
      />
      <Action
        needs="admin"
        variant="filled"
        icon={IconPlayerPlay}
        disabled={dataset.version === 0}
        onClick={() => navigate({ to: '/evaluations', search: evaluation })}
      >
        Evaluate
      </Action>
    </>
  );
}

function Contents({ dataset }: { dataset: Dataset }): ReactNode {
  const [{ view, dialog }, update] = useUrlState();
  const version = useVersion(dataset);
  const isNewest = version === dataset.version;
  const close = (): void => update({ dialog: undefined });
  return (
    <>
      {(dataset.description || dataset.target) && (
        <Text size="sm" c="dimmed" lineClamp={4}>
          {dataset.description} {dataset.target && `New examples must fit the schemas of ${dataset.target}.`}
        </Text>
      )}
      {!isNewest && (
        <Callout tone="accent">
          This is version {version}, which cannot be changed.{' '}
          <Button variant="default" size="compact-xs" ml={6} onClick={() => update({ at: undefined })}>
            Show the newest, version {dataset.version}
          </Button>
        </Callout>
      )}
      <Tabs
        value={view === 'versions' || view === 'runs' ? view : 'examples'}
        onChange={(tab) => update({ view: tab ?? undefined })}
        keepMounted={false}
      >
        <Group mb={14} gap="xs" wrap="nowrap">
          <Tabs.List flex={1}>
            <Tabs.Tab value="examples">Examples{isNewest && ` (${formatCount(dataset.size)})`}</Tabs.Tab>
            <Tabs.Tab value="versions">Versions ({dataset.version})</Tabs.Tab>
            <Tabs.Tab value="runs">Runs</Tabs.Tab>
          </Tabs.List>
          <Action needs="review" icon={IconUpload} onClick={() => update({ dialog: 'upload', at: undefined })}>
            Upload a file
          </Action>
          <Action
            needs="review"
            icon={IconPlus}
            onClick={() => update({ dialog: 'add', at: undefined, view: undefined })}
          >
            Add example
          </Action>
        </Group>
        <Tabs.Panel value="examples">
          <Examples dataset={dataset} version={version} />
        </Tabs.Panel>
        <Tabs.Panel value="versions">
          <Versions name={dataset.name} />
        </Tabs.Panel>
        <Tabs.Panel value="runs">
          <RunList dataset={dataset.name} />
        </Tabs.Panel>
      </Tabs>
      {dialog === 'settings' && <DatasetSettings dataset={dataset} close={close} />}
      {dialog === 'upload' && <Upload dataset={dataset} close={close} />}
      {dialog === 'add' && <ExampleEditor dataset={dataset} close={close} />}
    </>
  );
}
