import { Checkbox } from '@mantine/core';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { MetricStats } from '../../../model/api/stats.ts';
import type { TraceSummary } from '../../../model/api/traces.ts';
import { Table } from '../../components/table.tsx';
import { useKeys } from '../../lib/keys.ts';
import { MetricHeader } from './metric-header.tsx';
import { TraceRow } from './trace-row.tsx';
import classes from './traces.module.css';

type TraceTableProps = {
  traces: TraceSummary[];
  metrics: MetricStats[];
  /** Changing it renders the page again. */
  selected: Set<string>;
  /** Told whether the reader is among the rows, which then must not move. */
  onHold: (held: boolean) => void;
  loadMore?: () => unknown;
};

const ROW_HEIGHT = 57;
const HEADER_HEIGHT = 116;

export function TraceTable({ traces, metrics, selected, onHold, loadMore }: TraceTableProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState<string>();
  const [pointing, setPointing] = useState(false);
  const rows = useVirtualizer({
    count: traces.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    scrollPaddingEnd: HEADER_HEIGHT,
  });
  const items = rows.getVirtualItems();
  const [first, last] = [items[0], items.at(-1)];

  const held = pointing || selected.size > 0 || cursor !== undefined || (rows.scrollOffset ?? 0) > 0;
  useEffect(() => {
    onHold(held);
    return () => onHold(false);
  }, [held, onHold]);
  const nearEnd = (last?.index ?? 0) > traces.length - 20;
  useEffect(() => void (nearEnd && loadMore?.()), [nearEnd, loadMore]);

  const move = (by: number): void => {
    const index = Math.max(0, Math.min(traces.length - 1, traces.findIndex(({ traceId }) => traceId === cursor) + by));
    setCursor(traces[index]?.traceId);
    rows.scrollToIndex(index);
  };
  const toggle = (traceId: string): void => void (selected.delete(traceId) || selected.add(traceId));
  const allSelected = traces.every(({ traceId }) => selected.has(traceId));
  const toggleAll = (): void => {
    if (allSelected) selected.clear();
    else for (const { traceId } of traces) selected.add(traceId);
  };
  useKeys({
    j: () => move(1),
    ArrowDown: () => move(1),
    k: () => move(-1),
    ArrowUp: () => move(-1),
    x: () => cursor && toggle(cursor),
    Escape: () => setCursor(undefined),
  });

  const names = [
    ...new Set([...metrics, ...traces.flatMap(({ scores }) => scores)].map(({ metric }) => metric)),
  ].sort();
  return (
    <div className={classes.frame}>
      <Table
        label="Traces"
        ref={scroller}
        tableProps={{ style: { tableLayout: 'fixed', minWidth: 380 + 76 * names.length } }}
      >
        <thead>
          <tr>
            <th className={classes.check}>
              <Checkbox
                aria-label="Select all loaded traces"
                checked={allSelected}
                indeterminate={!allSelected && selected.size > 0}
                onChange={toggleAll}
              />
            </th>
            <th className={classes.when}>Trace</th>
            <th>Prompt and response</th>
            {names.map((name) => (
              <MetricHeader key={name} name={name} versions={metrics.filter(({ metric }) => metric === name)} />
            ))}
            <th className={classes.cost} data-number>
              Duration and cost
            </th>
          </tr>
        </thead>
        <tbody onPointerMove={() => setPointing(true)} onPointerLeave={() => setPointing(false)}>
          <Spacer height={first?.start ?? 0} />
          {items.map(({ index }) => {
            const trace = traces[index] as TraceSummary;
            return (
              <TraceRow
                key={trace.traceId}
                trace={trace}
                metrics={names}
                current={trace.traceId === cursor}
                selected={selected.has(trace.traceId)}
                toggle={toggle}
              />
            );
          })}
          <Spacer height={rows.getTotalSize() - (last?.end ?? 0)} />
        </tbody>
      </Table>
    </div>
  );
}

function Spacer({ height }: { height: number }): ReactNode {
  return height > 0 && <tr style={{ height }} />;
}
