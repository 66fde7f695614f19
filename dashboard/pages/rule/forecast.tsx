import { Group, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { IconPlayerPlay } from '@tabler/icons-react';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { RulePreview } from '../../../model/api/rules.ts';
import type { Rule } from '../../../model/rule.ts';
import { Action } from '../../components/action.tsx';
import { Excerpt } from '../../components/excerpt.tsx';
import { Fault } from '../../components/form.tsx';
import { Callout } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { ScoreList } from '../../components/scores/score-list.tsx';
import { Loading } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { formatCost, formatCount, formatPercent } from '../../lib/format.ts';

type Candidate = Omit<Rule, 'name'> & { name: string | undefined };

/** What the rule would match and cost. Asking is free, so it follows the form. */
export function Preview({ rule }: { rule: Candidate }): ReactNode {
  const [settled] = useDebouncedValue(JSON.stringify(rule), 300);
  const body: Candidate = JSON.parse(settled);
  const { data, error } = useQuery({
    queryKey: ['preview', settled],
    queryFn: ({ signal }) => api.previewRule({ body, signal }),
    enabled: body.metrics.length > 0,
    placeholderData: keepPreviousData,
  });
  return (
    <Panel title="A day of this rule" note="Going by the last 24 hours">
      {rule.metrics.length === 0 ? (
        <Text size="sm" c="dimmed">
          Choose a metric to see what it would cost.
        </Text>
      ) : error ? (
        <Fault error={error} />
      ) : data ? (
        <Figures {...data} />
      ) : (
        <Loading rows={4} height={18} />
      )}
    </Panel>
  );
}

function Figures({ matched, sampled, calls, costUsd, rateShare }: RulePreview): ReactNode {
  const figures = {
    'Traces that match': formatCount(matched),
    Sampled: `about ${formatCount(Math.round(sampled))}`,
    'Calls to models': calls === 0 ? 'none' : `up to ${formatCount(Math.ceil(calls))}`,
    Cost: calls === 0 ? 'nothing' : costUsd === null ? 'the price is not known' : `about ${formatCost(costUsd)}`,
  };
  return (
    <Stack gap={6}>
      {matched === 0 ? (
        <Callout tone="warn">No trace of the last 24 hours matches, so there is nothing to estimate from.</Callout>
      ) : (
        Object.entries(figures).map(([label, figure]) => (
          <Group key={label} justify="space-between" wrap="nowrap">
            <Text size="sm" c="dimmed">
              {label}
            </Text>
            <b data-number>{figure}</b>
          </Group>
        ))
      )}
      {rateShare < 1 && (
        <Callout tone="warn">
          The budget covers {formatPercent(rateShare)} of this, so the rule would sample fewer traces.
        </Callout>
      )}
    </Stack>
  );
}

/** Scores a few recent traces. That may cost money, so it waits for a click. */
export function Trial({ rule }: { rule: Candidate }): ReactNode {
  const trial = useMutation({ mutationFn: (body: Candidate) => api.tryRule({ body }) });
  const isCurrent = JSON.stringify(trial.variables) === JSON.stringify(rule);
  const results = trial.data?.results;
  const button = (
    <Action
      needs="admin"
      icon={IconPlayerPlay}
      disabled={rule.metrics.length === 0}
      loading={trial.isPending}
      onClick={() => trial.mutate(rule)}
    >
      Try it
    </Action>
  );
  return (
    <>
      <Panel title="Try on recent traces" actions={button}>
        <Stack gap="xs">
          <Text size="sm" c="dimmed">
            {results?.length === 0
              ? 'No stored trace matches.'
              : 'Scores the latest three that match, and stores nothing. Calls to a judge are paid for.'}
          </Text>
          {results && !isCurrent && <Callout tone="warn">The rule has changed since it was tried.</Callout>}
          <Fault error={trial.error} />
        </Stack>
      </Panel>
      {results?.map(({ trace: { traceId, prompt, response }, scores }) => (
        <Panel key={traceId} flush>
          <Stack gap={2} px="md" pt="sm" fz={13}>
            <Link to="/traces/$traceId" params={{ traceId }} target="_blank">
              <Excerpt text={prompt ?? ''} none="No prompt text" lines={2} />
            </Link>
            <Excerpt text={response ?? ''} none="No response text" />
          </Stack>
          <ScoreList scores={scores} none="It has nothing for this rule to score." />
        </Panel>
      ))}
    </>
  );
}
