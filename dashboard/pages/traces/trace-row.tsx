import { Checkbox } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { type MouseEvent, type ReactNode, useEffect, useRef } from 'react';
import type { TraceSummary } from '../../../model/api/traces.ts';
import { didNotPass, ScoreBadge } from '../../components/scores/score-badge.tsx';
import { isBad, TraceTags } from '../../components/trace-tags.tsx';
import { formatCost, formatDuration } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';
import classes from './traces.module.css';

type TraceRowProps = {
  trace: TraceSummary;
  metrics: string[];
  current: boolean;
  selected: boolean;
  toggle: (traceId: string) => void;
};

export function TraceRow({ trace, metrics, current, selected, toggle }: TraceRowProps): ReactNode {
  const { traceId, flow, version, model, prompt, response, scores } = trace;
  const clock = useClock();
  const { search } = useScope();
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => void (current && link.current?.focus({ preventScroll: true })), [current]);
  const open = (event: MouseEvent): void => {
    if (!(event.target as Element).closest('a, td:first-child') && getSelection()?.isCollapsed) link.current?.click();
  };
  return (
    <tr
      className={classes.row}
      data-tone={isBad(trace) ? 'bad' : undefined}
      data-current={current || undefined}
      onClick={open}
    >
      <td className={classes.check}>
        <Checkbox aria-label="Select this trace" checked={selected} onChange={() => toggle(traceId)} />
      </td>
      <td>
        <div className={classes.line} title={[flow, version, model].filter(Boolean).join(' · ')}>
          <bdi>{flow}</bdi>
        </div>
        <time className={classes.dimmed}>{clock.moment(trace.startMs)}</time>
      </td>
      <td>
        <Link
          ref={link}
          to="/traces/$traceId"
          params={{ traceId }}
          search={search}
          className={classes.prompt}
          dir="auto"
        >
          {prompt?.trim() || <i className={classes.dimmed}>No prompt text</i>}
        </Link>
        <div className={classes.response}>
          <TraceTags trace={trace} />
          <span className={classes.line} dir="auto">
            {response?.trim() || <i>No response text</i>}
          </span>
        </div>
      </td>
      {metrics.map((name) => {
        // Users and reviewers may give feedback under one name, and the worse must show.
        const named = scores.filter(({ metric }) => metric === name);
        const score = named.find(didNotPass) ?? named[0];
        return (
          <td key={name} className={classes.score}>
            {score && <ScoreBadge score={score} />}
          </td>
        );
      })}
      <td className={classes.cost} data-number>
        <div>{formatDuration(trace.durationMs)}</div>
        <div className={classes.dimmed}>{formatCost(trace.costUsd)}</div>
      </td>
    </tr>
  );
}
