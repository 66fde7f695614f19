import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { isObject, type Json } from '../../../model/json.ts';
import type { Finding, Findings } from '../../../model/judge.ts';
import type { Score } from '../../../model/score.ts';
import { counted, formatCost, formatCount } from '../../lib/format.ts';
import { Disclosure } from '../content/disclosure.tsx';
import { JsonView, PlainText } from '../content/plain-text.tsx';
import { Tag } from '../marks.tsx';
import { didNotPass, ScoreBadge } from './score-badge.tsx';
import classes from './scores.module.css';

/** Each score with its explanation and evidence, or the reason why it has no value. The bad ones come first. */
export function ScoreList({ scores, none }: { scores: Score[]; none: string }): ReactNode {
  if (scores.length === 0)
    return (
      <Text size="sm" c="dimmed" p="md">
        {none}
      </Text>
    );
  const rank = (score: Score): number => (didNotPass(score) ? 0 : { failed: 1, scored: 2, skipped: 3 }[score.status]);
  return (
    <ul className={classes.list}>
      {scores
        .toSorted((a, b) => rank(a) - rank(b))
        .map((score) => (
          <li key={`${score.metric} ${score.version}`} data-tone={didNotPass(score) ? 'bad' : undefined}>
            <Group justify="space-between" wrap="nowrap" gap="xs">
              <Text size="sm" fw={550} truncate title={`Version ${score.version}`}>
                {score.metric}
              </Text>
              <ScoreBadge score={score} />
            </Group>
            <Evidence score={score} />
          </li>
        ))}
    </ul>
  );
}

function Evidence({ score }: { score: Score }): ReactNode {
  const { details, usage, cuts = [], exchanges = [] } = score;
  const remark = score.status === 'scored' ? score.explanation : score.reason;
  return (
    <>
      {remark && (
        <div className={classes.remark}>
          <PlainText text={remark} />
        </div>
      )}
      {isFindings(details) ? (
        <Disclosure summary={counted(details.findings.length, details.kind.slice(0, -1))} open={didNotPass(score)}>
          {details.findings.map((finding, i) => (
            <FindingRow key={i} finding={finding} />
          ))}
        </Disclosure>
      ) : (
        details !== undefined && (
          <Disclosure summary="Details">
            <JsonView value={details} />
          </Disclosure>
        )
      )}
      {cuts.map(({ field, length, kept }, i) => (
        <Text key={i} size="xs" c="var(--warn)">
          The judge saw {formatCount(kept)} of the {formatCount(length)} characters of {field}.
        </Text>
      ))}
      {exchanges.length > 0 && (
        <Disclosure summary="What the judge saw and said">
          {exchanges.map(({ system, user, reply }, i) => (
            <JsonView key={i} value={[system, user, reply ?? '(no reply)'].join('\n\n───\n\n')} />
          ))}
        </Disclosure>
      )}
      {usage && (
        <Text size="xs" c="dimmed">
          {usage.model} · {counted(usage.calls, 'call')} ·{' '}
          {usage.costUsd === null ? 'price unknown' : formatCost(usage.costUsd)}
        </Text>
      )}
    </>
  );
}

function FindingRow({ finding: { text, verdict, passed, reason } }: { finding: Finding }): ReactNode {
  return (
    <div className={classes.finding} data-tone={passed === null ? 'neutral' : passed ? 'good' : 'bad'}>
      <Tag tone={passed === null ? 'neutral' : passed ? 'good' : 'bad'}>{verdict.replaceAll('_', ' ')}</Tag>
      <PlainText text={text} />
      <div className={classes.remark}>
        <PlainText text={reason} />
      </div>
    </div>
  );
}

// A user's own metric may put anything in `details`.
function isFindings(details: Json | undefined): details is Json & Findings {
  return (
    isObject(details) &&
    (details.kind === 'claims' || details.kind === 'rubrics' || details.kind === 'documents') &&
    Array.isArray(details.findings) &&
    details.findings.every(
      (item) => isObject(item) && [item.text, item.verdict, item.reason].every((field) => typeof field === 'string'),
    )
  );
}
