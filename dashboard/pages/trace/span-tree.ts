import { groupBy } from '../../../model/group-by.ts';
import type { SpanView } from '../../../model/trace-views.ts';

/** `descendants` is how many of the rows after this one lie inside it. */
export type SpanRow = { span: SpanView; depth: number; descendants: number };

/** Every span once, each after its parent. One whose parent is missing, or that opens a cycle, is a root. */
export function spanRows(spans: SpanView[]): SpanRow[] {
  const ids = new Set(spans.map(({ spanId }) => spanId));
  const children = groupBy(spans, ({ parentSpanId }) => (parentSpanId && ids.has(parentSpanId) ? parentSpanId : null));
  const rows: SpanRow[] = [];
  const seen = new Set<SpanView>();
  for (const root of [...(children.get(null) ?? []), ...spans]) {
    // A row comes off the stack twice: to be listed, and again when all inside it have been.
    const stack: { row: SpanRow; at?: number }[] = [{ row: { span: root, depth: 0, descendants: 0 } }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { row, at } = top;
      if (at !== undefined) row.descendants = rows.length - at;
      if (seen.has(row.span)) continue;
      seen.add(row.span);
      stack.push({ row, at: rows.push(row) });
      for (const span of children.get(row.span.spanId)?.toReversed() ?? []) {
        stack.push({ row: { span, depth: row.depth + 1, descendants: 0 } });
      }
    }
  }
  return rows;
}

export function visibleRows(rows: SpanRow[], collapsed: ReadonlySet<string>): SpanRow[] {
  const visible: SpanRow[] = [];
  for (let i = 0, row = rows[0]; row; row = rows[++i]) {
    visible.push(row);
    if (collapsed.has(row.span.spanId)) i += row.descendants;
  }
  return visible;
}
