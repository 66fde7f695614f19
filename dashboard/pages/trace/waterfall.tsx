import { useSet } from '@mantine/hooks';
import {
  type Icon,
  IconBox,
  IconChevronDown,
  IconChevronRight,
  IconPoint,
  IconRobot,
  IconRoute,
  IconSearch,
  IconShield,
  IconSparkles,
  IconTool,
  IconVector,
} from '@tabler/icons-react';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef } from 'react';
import type { StepKind } from '../../../model/reconstruction.ts';
import { IconDisc, Tag, type Tone } from '../../components/marks.tsx';
import { formatDuration } from '../../lib/format.ts';
import { type SpanRow, visibleRows } from './span-tree.ts';
import classes from './waterfall.module.css';

type WaterfallProps = {
  rows: SpanRow[];
  selected: string;
  marked: { label?: string; spanIds: ReadonlySet<string> };
  select: (spanId: string) => void;
};

const KINDS: Record<StepKind, [Icon, Tone]> = {
  flow: [IconRoute, 'neutral'],
  agent: [IconRobot, 'neutral'],
  model: [IconSparkles, 'accent'],
  embedding: [IconVector, 'accent'],
  retriever: [IconSearch, 'good'],
  tool: [IconTool, 'warn'],
  guardrail: [IconShield, 'good'],
  step: [IconBox, 'neutral'],
  other: [IconPoint, 'neutral'],
};
const ROW_HEIGHT = 32;
const MAX_INDENT = 10;

export function Waterfall({ rows, selected, marked, select }: WaterfallProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const collapsed = useSet<string>();
  const visible = visibleRows(rows, collapsed);
  const list = useVirtualizer({
    count: visible.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const [start, length] = useMemo(() => extentOf(rows), [rows]);
  const at = visible.findIndex(({ span }) => span.spanId === selected);
  useEffect(() => void (at >= 0 && list.scrollToIndex(at)), [at, list]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const go = (index: number): void => select(visible[index]?.span.spanId ?? selected);
    const actions: Record<string, () => unknown> = {
      ArrowDown: () => go(at + 1),
      j: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      k: () => go(at - 1),
      Home: () => go(0),
      End: () => go(visible.length - 1),
      ArrowLeft: () => collapsed.add(selected),
      ArrowRight: () => collapsed.delete(selected),
    };
    const action = event.altKey || event.ctrlKey || event.metaKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  };
  const items = list.getVirtualItems();
  return (
    <div className={classes.waterfall}>
      <div className={classes.axis}>
        <span>Span</span>
        <span>
          <span>0</span>
          <span>{formatDuration(length / 2)}</span>
          <span>{formatDuration(length)}</span>
        </span>
      </div>
      <div
        ref={scroller}
        className={classes.scroller}
        role="tree"
        aria-label="Spans"
        aria-activedescendant={items.some(({ index }) => index === at) ? `span-${selected}` : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
          {items.map(({ index }) => {
            const { span, depth, descendants } = visible[index] as SpanRow;
            const { spanId } = span;
            const [icon, tone] = KINDS[span.step];
            const isOpen = !collapsed.has(spanId);
            const Chevron = isOpen ? IconChevronDown : IconChevronRight;
            const failed = span.status === 'error';
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and takes the keys
              <div
                key={spanId}
                id={`span-${spanId}`}
                className={classes.row}
                role="treeitem"
                aria-level={depth + 1}
                aria-selected={spanId === selected}
                aria-expanded={descendants > 0 ? isOpen : undefined}
                data-tone={failed ? 'bad' : tone}
                onClick={() => select(spanId)}
              >
                <span className={classes.name} style={{ paddingLeft: Math.min(depth, MAX_INDENT) * 14 }}>
                  <Chevron
                    size={16}
                    aria-hidden
                    visibility={descendants > 0 ? undefined : 'hidden'}
                    onClick={() => (isOpen ? collapsed.add(spanId) : collapsed.delete(spanId))}
                  />
                  <IconDisc icon={icon} tone={failed ? 'bad' : tone} size={22} />
                  <bdi title={span.name}>{span.name}</bdi>
                  {failed && <Tag tone="bad">error</Tag>}
                  {marked.spanIds.has(spanId) && <Tag tone="accent">{marked.label}</Tag>}
                </span>
                <span className={classes.duration}>{formatDuration(span.durationMs)}</span>
                <span className={classes.track}>
                  <span
                    style={{
                      left: `${((span.startMs - start) / length) * 100}%`,
                      width: `${(span.durationMs / length) * 100}%`,
                    }}
                  />
                </span>
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}

function extentOf(rows: SpanRow[]): [start: number, length: number] {
  const start = rows.reduce((least, { span }) => Math.min(least, span.startMs), Infinity);
  const end = rows.reduce((most, { span }) => Math.max(most, span.startMs + span.durationMs), start);
  return [start, end - start || 1];
}
