import { IconTimeline } from '@tabler/icons-react';
import { type ReactNode, useMemo } from 'react';
import type { TraceDetail } from '../../../model/api/traces.ts';
import { Panel } from '../../components/page.tsx';
import { Empty } from '../../components/states.tsx';
import { useUrlState } from '../../lib/url-state.ts';
import { SpanDetails } from './span-details.tsx';
import { spanRows } from './span-tree.ts';
import classes from './trace.module.css';
import { Waterfall } from './waterfall.tsx';

export function Spans({ trace }: { trace: TraceDetail }): ReactNode {
  const [search, update] = useUrlState();
  const rows = useMemo(() => spanRows(trace.spans), [trace.spans]);
  const selected = trace.spans.find(({ spanId }) => spanId === search.span) ?? rows[0]?.span;
  const source = Object.entries(trace.sources).find(([field]) => field === search.field)?.[1];
  if (!selected) {
    return (
      <Panel>
        <Empty icon={IconTimeline} title="No spans are stored for this trace" />
      </Panel>
    );
  }
  return (
    <div className={classes.spans}>
      <Waterfall
        rows={rows}
        selected={selected.spanId}
        marked={{ label: search.field, spanIds: new Set(source?.spanIds) }}
        select={(span) => update({ view: 'spans', span }, { replace: true })}
      />
      <SpanDetails key={selected.spanId} span={selected} trace={trace} />
    </div>
  );
}
