import { Button } from '@mantine/core';
import { IconCircleCheck, IconTool, IconX } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Attention } from '../../../model/api/insights.ts';
import type { TraceSummary } from '../../../model/api/traces.ts';
import { IconDisc, Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { didNotPass } from '../../components/scores/score-badge.tsx';
import { Loaded, Loading } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { formatCount, formatPercent } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';
import classes from './attention.module.css';
import { ProblemRow } from './problem-row.tsx';

const MAX_TOOLS = 3;

/** What is wrong, found without being asked. */
export function NeedsAttention(): ReactNode {
  const scope = useScope();
  const query = useQuery({
    queryKey: ['attention', scope.search],
    queryFn: ({ signal }) => api.getAttention({ filter: { from: 0, ...scope.filter() }, signal }),
    refetchInterval: 15_000,
  });
  return (
    <Loaded query={query} loading={<Loading rows={1} height={220} />}>
      {({ problems, busiestOnly, failingTools, worstTraces }) => (
        <div className={classes.attention}>
          <Panel
            title="Needs attention"
            note={busiestOnly !== null && `Among the ${busiestOnly} busiest flows and models`}
            flush
          >
            <ul className={classes.rows}>
              {problems.map((problem) => (
                <ProblemRow key={JSON.stringify([problem.metric, problem.slice])} problem={problem} />
              ))}
              {problems.length === 0 && <NoProblem />}
              {failingTools.slice(0, MAX_TOOLS).map((tool) => (
                <ToolRow key={tool.tool} {...tool} />
              ))}
            </ul>
          </Panel>
          {worstTraces.length > 0 && (
            <Panel title="Worst recent traces" flush>
              <ul className={classes.traces}>
                {/* As many as fit beside the other panel. */}
                {worstTraces
                  .slice(0, Math.max(3, problems.length + Math.min(failingTools.length, MAX_TOOLS)))
                  .map((trace) => (
                    <WorstTrace key={trace.traceId} trace={trace} />
                  ))}
              </ul>
            </Panel>
          )}
        </div>
      )}
    </Loaded>
  );
}

function NoProblem(): ReactNode {
  return (
    <li>
      <IconDisc icon={IconCircleCheck} tone="neutral" />
      <div>
        <h3>No significant drop</h3>
        <p>
          No release, period, flow or model is worse by more than chance explains. A drop can hide among few traces.
        </p>
      </div>
    </li>
  );
}

function ToolRow({ tool, traces, failed, failureRate }: Attention['failingTools'][number]): ReactNode {
  const search = useScope().narrowed({ tool, score: { tool_success: { passed: false } } });
  return (
    <li>
      <IconDisc icon={IconTool} tone="warn" />
      <div>
        <h3>The tool {tool} fails</h3>
        <p>In {formatCount(failed)} of the recent traces that called it</p>
      </div>
      <div className={classes.change}>
        <EstimateText estimate={failureRate} count={traces} format={formatPercent} />
      </div>
      <Button variant="default" w={100} px={0} renderRoot={(props) => <Link to="/traces" search={search} {...props} />}>
        See traces
      </Button>
    </li>
  );
}

function WorstTrace({ trace: { traceId, prompt, flow, startMs, scores } }: { trace: TraceSummary }): ReactNode {
  const { search } = useScope();
  const clock = useClock();
  const failures = scores.filter(didNotPass).map(({ metric }) => metric);
  return (
    <li>
      <Link to="/traces/$traceId" params={{ traceId }} search={search}>
        <bdi>{prompt?.trim() || flow}</bdi>
        <time>{clock.moment(startMs)}</time>
        <span title={`Did not pass: ${failures.join(', ')}`}>
          {failures.slice(0, 2).map((metric, i) => (
            <Tag key={i} tone="bad" icon={IconX}>
              {metric}
            </Tag>
          ))}
          {failures.length > 2 && <Tag tone="bad">+{failures.length - 2}</Tag>}
        </span>
      </Link>
    </li>
  );
}
