import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { TraceDetail } from '../../../model/api/traces.ts';
import type { Filter } from '../../../model/filter.ts';
import { filterToQuery } from '../../../model/filter-query.ts';
import { NAMED } from '../../components/filter-bar/conditions.ts';
import { Panel } from '../../components/page.tsx';
import { formatCost, formatCount, formatDuration } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';
import classes from './trace.module.css';

type Fact = [label: string, value: ReactNode];

const LINKED = ['model', 'service', 'version', 'environment', 'userId', 'label'] as const;

export function Facts({ trace }: { trace: TraceDetail }): ReactNode {
  const clock = useClock();
  const { timeSearch } = useScope();
  const { usage, costUsd, sessionId } = trace;
  const alike = (text: string, filter: Filter): ReactNode => (
    <Link to="/traces" search={{ ...timeSearch, ...filterToQuery(filter) }}>
      {text}
    </Link>
  );
  const facts: Fact[] = [
    ['Started', clock.moment(trace.startMs)],
    ['Duration', formatDuration(trace.durationMs)],
    ['Tokens', usage ? `${formatCount(usage.input)} in, ${formatCount(usage.output)} out` : 'Unknown'],
    ['Cost', costUsd === null ? 'Unknown' : formatCost(costUsd)],
    [
      'Session',
      sessionId && (
        <Link key="session" to="/sessions/$sessionId" params={{ sessionId }} search={timeSearch}>
          {sessionId}
        </Link>
      ),
    ],
    ...LINKED.map((key): Fact => [NAMED[key], trace[key] !== null && alike(trace[key], { [key]: trace[key] })]),
    ['Other models', trace.models.filter((model) => model !== trace.model).join(', ')],
    ...Object.entries(trace.metadata).map(([key, value]): Fact => [key, alike(value, { metadata: { [key]: value } })]),
    ['Trace id', <code key="id">{trace.traceId}</code>],
  ];
  return (
    <Panel title="Details">
      <FactList facts={facts} />
    </Panel>
  );
}

/** Facts with no value are left out. */
export function FactList({ facts }: { facts: Fact[] }): ReactNode {
  return (
    <dl className={classes.facts}>
      {facts.map(
        ([label, value], i) =>
          value && (
            <div key={i}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
