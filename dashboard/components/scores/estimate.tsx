import type { ReactNode } from 'react';
import type { Estimate } from '../../../model/api/stats.ts';
import { formatCount, formatScore } from '../../lib/format.ts';
import classes from './scores.module.css';

type EstimateProps = { estimate: Estimate; count: number; large?: boolean; format?: (value: number) => string };

/** A mean with its 95% interval and sample size. Means are shown in no other way. */
export function EstimateText({ estimate, count, large, format = formatScore }: EstimateProps): ReactNode {
  const { mean, low, high } = estimate;
  if (mean === null) return <span className={classes.skipped}>no scores</span>;
  return (
    <span className={classes.estimate} data-large={large}>
      <b>{format(mean)}</b>{' '}
      <small title="The 95% interval, and the number of scores">
        <span>
          {low === null || high === null ? 'no interval' : `${format(low)}${low < 0 ? ' to ' : '–'}${format(high)}`}
        </span>{' '}
        <span>n={formatCount(count)}</span>
      </small>
    </span>
  );
}
