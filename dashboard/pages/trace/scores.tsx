import { Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { RuleOutcome, TraceDetail } from '../../../model/api/traces.ts';
import { Disclosure } from '../../components/content/disclosure.tsx';
import { Tag, type Tone } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { ScoreBadge } from '../../components/scores/score-badge.tsx';
import { ScoreList } from '../../components/scores/score-list.tsx';
import { counted } from '../../lib/format.ts';
import { isFeedback } from '../../lib/metrics.ts';
import { useClock } from '../../lib/time.ts';

const TONES: Partial<Record<RuleOutcome['state'], Tone>> = { waiting: 'accent', over_budget: 'warn', failed: 'warn' };

/** The trace's scores, why a rule has given none, and the scores that late spans made out of date. */
export function Scores({
  trace: { scores, rules, supersededScores, llm, revision },
}: {
  trace: TraceDetail;
}): ReactNode {
  const clock = useClock();
  const unscored = rules.filter(
    ({ metric, state }) => state !== 'scored' && !scores.some((score) => score.metric === metric),
  );
  const none =
    revision === 0
      ? 'The trace is scored once it has settled.'
      : llm
        ? 'No metric has scored this trace.'
        : 'A trace with no LLM work is not scored.';
  return (
    <>
      <Panel title="Scores" flush>
        <ScoreList scores={scores.filter(({ metric }) => !isFeedback(metric))} none={none} />
        {supersededScores.length > 0 && (
          <Stack px="md" pb="xs">
            <Disclosure summary={counted(supersededScores.length, 'earlier score')}>
              {supersededScores.map(({ score, supersededMs }, i) => (
                <Text key={i} size="xs" c="dimmed" mt={4}>
                  <ScoreBadge score={score} named /> until {clock.moment(supersededMs)}
                </Text>
              ))}
            </Disclosure>
          </Stack>
        )}
      </Panel>
      {unscored.length > 0 && (
        <Panel title="Not scored">
          <Stack gap="xs">
            {unscored.map(({ rule, metric, state, reason }) => (
              <div key={`${rule} ${metric}`}>
                <Group justify="space-between" wrap="nowrap" gap="xs">
                  <Text size="sm" fw={550} truncate>
                    {metric}
                  </Text>
                  <Tag tone={TONES[state]}>{state.replaceAll('_', ' ')}</Tag>
                </Group>
                <Text fz={12.5} c="dimmed">
                  Rule “{rule}”. {reason}
                </Text>
              </div>
            ))}
          </Stack>
        </Panel>
      )}
    </>
  );
}
