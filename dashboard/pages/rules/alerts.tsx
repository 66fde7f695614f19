import { Group, Stack, Text } from '@mantine/core';
import { IconBell, IconPencil } from '@tabler/icons-react';
import type { UseQueryResult } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Alert, Incident } from '../../../model/alert.ts';
import type { AlertView } from '../../../model/api/alerts.ts';
import { filterToQuery } from '../../../model/filter-query.ts';
import { Action } from '../../components/action.tsx';
import { describeFilter } from '../../components/filter-bar/conditions.ts';
import { Delete } from '../../components/form.tsx';
import { Callout, Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { counted, formatDuration } from '../../lib/format.ts';
import { MINUTE, useClock } from '../../lib/time.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { AlertForm } from './alert-form.tsx';

export function Alerts({ query }: { query: UseQueryResult<Awaited<ReturnType<typeof api.listAlerts>>> }): ReactNode {
  const [{ dialog, edit }, update] = useUrlState();
  const close = (): void => update({ dialog: undefined, edit: undefined });
  return (
    <Loaded query={query}>
      {({ alerts, incidents, webhooks }) => {
        const edited = alerts.find(({ name }) => name === edit);
        const isFiring = (name: string): boolean =>
          incidents.some(({ alert, resolvedMs }) => alert === name && resolvedMs === null);
        return (
          <Stack gap={14}>
            {webhooks.map(
              ({ name, waiting, lastError }) =>
                lastError !== null && (
                  <Callout key={name} tone="warn">
                    The webhook {name} has {counted(waiting, 'message')} waiting: {lastError}
                  </Callout>
                ),
            )}
            <Panel flush>
              {alerts.length === 0 ? (
                <Empty
                  icon={IconBell}
                  title="No alerts yet"
                  text="An alert fires when a metric drops by more than chance explains, or passes a threshold. It can call a webhook or post to Slack."
                />
              ) : (
                <Table label="Alerts" columns={['24%', undefined, 130, 80, 130]}>
                  <thead>
                    <tr>
                      <th>Alert</th>
                      <th>Fires when</th>
                      <th>Sent to</th>
                      <th>State</th>
                      <td />
                    </tr>
                  </thead>
                  <tbody>
                    {alerts.map((alert) => (
                      <AlertRow key={alert.name} alert={alert} firing={isFiring(alert.name)} />
                    ))}
                  </tbody>
                </Table>
              )}
            </Panel>
            {alerts.length + incidents.length > 0 && <Incidents incidents={incidents} />}
            {(dialog === 'new' || edited) && (
              <AlertForm alert={edited} webhooks={webhooks.map(({ name }) => name)} close={close} />
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}

function conditionOf({ metric, threshold, drop, by }: Alert): string {
  const each = by ? `, for any one ${by}` : '';
  if (!threshold)
    return `${metric} is significantly worse than ${drop === 'version' ? 'in the last version' : 'before'}${each}`;
  const { of, below, above, windowMinutes } = threshold;
  const bound = below === undefined ? `above ${above}` : `below ${below}`;
  return `${metric}${of === 'passRate' ? "'s pass rate" : ''} is ${bound} over ${formatDuration(windowMinutes * MINUTE)}${each}`;
}

function AlertRow({ alert, firing }: { alert: AlertView; firing: boolean }): ReactNode {
  const { name, filter, webhook, source } = alert;
  const [, update] = useUrlState();
  const removal = useChange('alerts', () => api.deleteAlert({ params: { name } }));
  return (
    <tr data-tone={firing ? 'bad' : undefined}>
      <Text component="th" scope="row" inherit fw={550}>
        {name}
      </Text>
      <td>
        {conditionOf(alert)}
        <Text inherit c="dimmed">
          {describeFilter(filter)}
        </Text>
      </td>
      <td>{webhook ?? 'This page only'}</td>
      <td>
        <Tag tone={firing ? 'bad' : 'neutral'}>{firing ? 'firing' : 'quiet'}</Tag>
      </td>
      <td>
        <Group gap={6} justify="end" wrap="nowrap">
          {source === 'config' ? (
            <Tag>from the config</Tag>
          ) : (
            <>
              <Action needs="admin" px={8} aria-label={`Edit the alert ${name}`} onClick={() => update({ edit: name })}>
                <IconPencil size={14} />
              </Action>
              <Delete
                what={`the alert ${name}`}
                consequence="It will not fire again."
                needs="admin"
                remove={removal.mutateAsync}
              />
            </>
          )}
        </Group>
      </td>
    </tr>
  );
}

function Incidents({ incidents }: { incidents: Incident[] }): ReactNode {
  const clock = useClock();
  return (
    <Panel title="Incidents" note={incidents.length === 0 && 'No alert has fired.'} flush>
      {incidents.length > 0 && (
        <Table label="Incidents" columns={[undefined, 140, 140, 110]} top>
          <thead>
            <tr>
              <th>What was seen when it fired</th>
              <th>Fired</th>
              <th>Resolved</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {incidents.map(({ id, alert, message, filter, firedMs, resolvedMs, worstTraces: [traceId] }) => {
              const search = { range: 'all', ...filterToQuery(filter) };
              return (
                <tr key={id} data-tone={resolvedMs === null ? 'bad' : undefined}>
                  <td>
                    <Text inherit fw={550}>
                      {alert}
                    </Text>
                    {message}
                  </td>
                  <td>{clock.moment(firedMs)}</td>
                  <td>{resolvedMs === null ? <Tag tone="bad">still open</Tag> : clock.moment(resolvedMs)}</td>
                  <td>
                    <Stack gap={2} align="end">
                      <Link to="/traces" search={search}>
                        See traces
                      </Link>
                      {traceId && (
                        <Link to="/traces/$traceId" params={{ traceId }} search={search}>
                          Worst trace
                        </Link>
                      )}
                    </Stack>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </Table>
      )}
    </Panel>
  );
}
