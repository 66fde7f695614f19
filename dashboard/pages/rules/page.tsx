import { Tabs } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Action } from '../../components/action.tsx';
import { Tag } from '../../components/marks.tsx';
import { Page } from '../../components/page.tsx';
import { api } from '../../lib/api.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { Alerts } from './alerts.tsx';
import { Rules } from './rules.tsx';

export default function RulesPage(): ReactNode {
  const [{ view }, update] = useUrlState();
  const navigate = useNavigate();
  const alerts = useQuery({
    queryKey: ['alerts'],
    queryFn: ({ signal }) => api.listAlerts({ signal }),
    refetchInterval: 5000,
  });
  const firing = alerts.data?.incidents.filter(({ resolvedMs }) => resolvedMs === null).length ?? 0;
  const action = { needs: 'admin', variant: 'filled', icon: IconPlus } as const;
  return (
    <Page
      title="Rules and alerts"
      actions={
        view === 'alerts' ? (
          <Action {...action} onClick={() => update({ dialog: 'new' })}>
            New alert
          </Action>
        ) : (
          <Action {...action} onClick={() => navigate({ to: '/rules/new' })}>
            New rule
          </Action>
        )
      }
    >
      <Tabs
        value={view === 'alerts' ? view : 'rules'}
        onChange={(tab) => update({ view: tab ?? undefined })}
        keepMounted={false}
      >
        <Tabs.List mb={14}>
          <Tabs.Tab value="rules">Rules</Tabs.Tab>
          <Tabs.Tab value="alerts" rightSection={firing > 0 && <Tag tone="bad">{firing} firing</Tag>}>
            Alerts
          </Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="rules">
          <Rules />
        </Tabs.Panel>
        <Tabs.Panel value="alerts">
          <Alerts query={alerts} />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
