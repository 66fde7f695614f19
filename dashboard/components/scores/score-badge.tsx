import { VisuallyHidden } from '@mantine/core';
import { IconAlertTriangle, IconCheck, IconX } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Score } from '../../../model/score.ts';
import { formatScore } from '../../lib/format.ts';
import { Tag } from '../marks.tsx';
import classes from './scores.module.css';

export function didNotPass(score: Score): boolean {
  return score.status === 'scored' && score.passed === false;
}

/** A score's value and verdict. One with no value says why instead, and never looks like a zero. */
export function ScoreBadge({ score, named }: { score: Score; named?: boolean }): ReactNode {
  const name = named && `${score.metric} `;
  if (score.status !== 'scored') {
    return score.status === 'failed' ? (
      <Tag tone="warn" icon={IconAlertTriangle} title={score.reason}>
        {name}error
      </Tag>
    ) : (
      <span className={classes.skipped} title={score.reason}>
        {name}skipped
      </span>
    );
  }
  const { value, passed, explanation } = score;
  const verdict = passed === undefined ? {} : passed ? PASSED : NOT_PASSED;
  return (
    <Tag {...verdict} title={explanation}>
      {name}
      {Number.isInteger(value) && Math.abs(value) < 1000 ? value : formatScore(value)}
      {passed !== undefined && <VisuallyHidden>{passed ? ', passed' : ', did not pass'}</VisuallyHidden>}
    </Tag>
  );
}

// A pass is quiet, so that what did not pass stands out among many scores.
const PASSED = { tone: 'good', icon: IconCheck, quiet: true } as const;
const NOT_PASSED = { tone: 'bad', icon: IconX } as const;
