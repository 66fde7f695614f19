import { Group, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconHistory, IconPencil, IconPlayerPause, IconPlayerPlay, IconScale } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { RuleView } from '../../../model/api/rules.ts';
import { type Rule, scopedName, scopeKey } from '../../../model/rule.ts';
import { Action } from '../../components/action.tsx';
import { describeFilter } from '../../components/filter-bar/conditions.ts';
import { Delete, Fault } from '../../components/form.tsx';
import { Callout, Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { counted, formatCost, formatCount, formatPercent } from '../../lib/format.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { BackfillProgress, StartBackfill } from './backfill.tsx';

export const rulesQuery = { queryKey: ['rules'], queryFn: () => api.listRules() };

export function Rules(): ReactNode {
  const query = useQuery({ ...rulesQuery, refetchInterval: 2000 });
  return (
    <Loaded query={query}>
      {({ rules, starter }) => (
        <Stack gap={14}>
          {rules.length === 0 && <NoRules starter={starter} />}
          {rules.map((rule) => (
            <RuleCard key={rule.name} rule={rule} />
          ))}
        </Stack>
      )}
    </Loaded>
  );
}

function NoRules({ starter }: { starter: Rule | null }): ReactNode {
  const navigate = useNavigate();
  const next = starter
    ? `The starter rule asks your judge for ${starter.metrics.join(' and ')} on ${formatPercent(starter.sample.rate)} of traces, within ${starter.budget.callsPerDay} calls a day.`
    : 'For the metrics that need a judge, set one first, such as TRACEGRADE_JUDGE=openai/gpt-4o-mini.';
  return (
    <Panel>
      <Empty
        icon={IconScale}
        title="No rules yet"
        text={`The free default metrics score every trace. A rule adds others, for the traces that you choose. ${next}`}
      >
        {starter && (
          <Action
            needs="admin"
            variant="filled"
            onClick={() => navigate({ to: '/rules/new', search: { starter: 'true' } })}
          >
            See what the starter rule would cost
          </Action>
        )}
      </Empty>
    </Panel>
  );
}

function RuleCard({ rule }: { rule: RuleView }): ReactNode {
  const { name, metrics, scope, filter, sample, source, paused, waiting, rateShare, backfill } = rule;
  const [search, update] = useUrlState();
  const navigate = useNavigate();
  const params = { name };
  const change = useChange('rules', (call: 'pauseRule' | 'resumeRule') => api[call]({ params }));
  const removal = useChange('rules', () => api.deleteRule({ params }));
  const always = [sample.always ?? []].flat();
  const actions = (
    <Group gap={6} wrap="nowrap">
      <Action needs="admin" icon={IconHistory} onClick={() => update({ backfill: name })}>
        Backfill
      </Action>
      <Action
        needs="admin"
        icon={paused ? IconPlayerPlay : IconPlayerPause}
        onClick={() => change.mutate(paused ? 'resumeRule' : 'pauseRule')}
      >
        {paused ? 'Resume' : 'Pause'}
      </Action>
      {source === 'api' && (
        <>
          <Action needs="admin" icon={IconPencil} onClick={() => navigate({ to: '/rules/edit/$name', params })}>
            Edit
          </Action>
          <Delete what={`the rule ${name}`} consequence="Its scores stay." needs="admin" remove={removal.mutateAsync} />
        </>
      )}
    </Group>
  );
  const state = (
    <Group gap={6}>
      <Tag tone={paused ? 'warn' : 'good'}>{paused ? 'paused' : 'active'}</Tag>
      {source === 'config' && <Tag>from the config</Tag>}
      {waiting > 0 && `${counted(waiting, 'score')} waiting`}
    </Group>
  );
  return (
    <Panel title={name} note={state} actions={actions}>
      <Stack gap="sm">
        <Fault error={change.error} />
        {paused && <Callout tone="warn">{paused}</Callout>}
        <SimpleGrid cols={4} spacing="lg" mt={4}>
          <Fact label="Metrics">
            {metrics.map((metric) => {
              const score = scopedName(metric, scopeKey(scope));
              return (
                <div key={metric}>
                  <Link
                    to="/traces"
                    search={{ [`score.${score}.passed`]: 'false' }}
                    title="The traces that did not pass"
                  >
                    {score}
                  </Link>
                </div>
              );
            })}
          </Fact>
          <Fact label="Traces">{describeFilter(filter) || 'All production traffic'}</Fact>
          <Fact label="Sample">
            {formatPercent(sample.rate)}
            {sample.floorPerFlow !== undefined &&
              `, and at least ${formatCount(sample.floorPerFlow)} a day of each flow`}
            {always.length > 0 && <div>Always: {always.map((one) => describeFilter(one) || 'all').join(', or ')}</div>}
          </Fact>
          <Fact label="Spent since midnight UTC">
            <Spending rule={rule} />
          </Fact>
        </SimpleGrid>
        {rateShare < 1 && (
          <Callout tone="warn">
            {rateShare === 0
              ? 'Its budget for today is spent, so it takes no more traces until midnight UTC.'
              : `To last the day on its budget, it samples at ${formatPercent(rateShare)} of its rate.`}
          </Callout>
        )}
        {backfill && <BackfillProgress task={backfill} />}
      </Stack>
      {search.backfill === name && <StartBackfill rule={rule} close={() => update({ backfill: undefined })} />}
    </Panel>
  );
}

function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Text component="div" fz={13} style={{ overflowWrap: 'anywhere' }}>
      <Text size="xs" c="dimmed" mb={2}>
        {label}
      </Text>
      {children}
    </Text>
  );
}

function Spending({ rule: { budget, today } }: { rule: RuleView }): ReactNode {
  const { callsPerDay, usdPerDay } = budget;
  if (callsPerDay === undefined && usdPerDay === undefined) return 'Nothing: its metrics call no model';
  const meter = (label: string, used: number, limit: number): ReactNode => (
    <div>
      {label}
      <Progress aria-label={label} size="sm" mt={3} value={limit > 0 ? Math.min(100, (100 * used) / limit) : 100} />
    </div>
  );
  return (
    <Stack gap={6}>
      {callsPerDay !== undefined &&
        meter(`${formatCount(today.calls)} of ${counted(callsPerDay, 'call')}`, today.calls, callsPerDay)}
      {usdPerDay === undefined
        ? today.usd > 0 && formatCost(today.usd)
        : meter(`${formatCost(today.usd)} of ${formatCost(usdPerDay)}`, today.usd, usdPerDay)}
    </Stack>
  );
}
