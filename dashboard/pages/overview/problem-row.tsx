import { Button } from '@mantine/core';
import { IconArrowRight, IconTrendingDown } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Problem } from '../../../model/alert.ts';
import { toDate } from '../../../model/filter.ts';
import { IconDisc } from '../../components/marks.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { formatPercent, formatScore } from '../../lib/format.ts';
import { scoreFilter } from '../../lib/metrics.ts';
import { useScope } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';
import classes from './attention.module.css';

export function ProblemRow({ problem }: { problem: Problem }): ReactNode {
  const {
    kind,
    metric,
    measure,
    slice,
    observed,
    baseline,
    filter,
    worstTraces: [traceId],
  } = problem;
  const scope = useScope();
  const clock = useClock();
  const isRate = measure === 'passRate';
  const format = isRate ? formatPercent : formatScore;
  const search = scope.narrowed({ ...filter, llm: undefined, ...scoreFilter(metric, isRate ? { passed: false } : {}) });
  const what = {
    version: `got worse in ${slice.version}`,
    period: `got worse${filter.from === undefined ? '' : ` from ${clock.moment(+toDate(filter.from))}`}`,
    peers: `is worse for one ${Object.keys(slice).join(' and ')}`,
    threshold: 'is past its threshold',
  }[kind];
  const where = Object.entries(slice).flatMap(([key, value]) => (value === null || key === 'version' ? [] : [value]));
  return (
    <li>
      <IconDisc icon={IconTrendingDown} tone={kind === 'peers' ? 'warn' : 'bad'} />
      <div>
        <h3>
          <Link to="/traces" search={search} title={problem.message}>
            {metric} {what}
          </Link>
        </h3>
        <p>{[isRate ? 'Pass rate' : 'Mean', ...where].join(' · ')}</p>
      </div>
      <div className={classes.change}>
        {baseline && (
          <>
            <EstimateText estimate={baseline} count={baseline.count} format={format} />
            {kind === 'peers' ? <i>vs</i> : <IconArrowRight size={14} role="img" aria-label="then" />}
          </>
        )}
        <span data-tone="bad">
          <EstimateText estimate={observed} count={observed.count} format={format} />
        </span>
      </div>
      {traceId && (
        <Button
          variant="default"
          w={100}
          px={0}
          renderRoot={(props) => <Link to="/traces/$traceId" params={{ traceId }} search={search} {...props} />}
        >
          Worst trace
        </Button>
      )}
    </li>
  );
}
