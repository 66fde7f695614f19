import { blankSpan, type LogRecord, type Span, type Trace } from '../../model/span.ts';
import { groupBy } from './groups.ts';
import { Step } from './step.ts';

const NO_LOGS: readonly LogRecord[] = [];

/**
 * The steps of a trace, each before its descendants, with siblings in the order that they started. A span whose
 * parent is missing starts a tree of its own, and so does one member of a cycle.
 */
export function stepsOf(trace: Trace): Step[] {
  const logs = groupBy(trace.logs, (record) => record.spanId);
  const byId = new Map<string | null, Step>();
  for (const span of trace.spans) byId.set(span.spanId, new Step(span, logs.get(span.spanId) ?? NO_LOGS));
  for (const [spanId, records] of logs) {
    if (spanId === null || byId.has(spanId)) continue;
    const step = new Step(standIn(spanId, records), records);
    if (step.kind !== 'other') byId.set(spanId, step);
  }
  for (const step of byId.values()) {
    step.parent = byId.get(step.span.parentSpanId);
    step.parent?.children.push(step);
  }

  const steps: Step[] = [];
  for (const step of byId.values()) if (!step.parent) walk(step, steps);
  for (const step of byId.values()) if (step.position < 0) walk(cutCycle(step), steps);
  for (const step of steps.toReversed()) step.lastPosition = step.children.at(-1)?.lastPosition ?? step.position;
  return steps;
}

function walk(root: Step, steps: Step[]): void {
  const pending = [root];
  for (let step = pending.pop(); step; step = pending.pop()) {
    step.position = steps.length;
    steps.push(step);
    for (let at = step.children.length - 1; at >= 0; at--) pending.push(step.children[at] as Step);
  }
}

/** Finds the cycle above a step that no root leads to, and makes one of its members a root. */
function cutCycle(start: Step): Step {
  const seen = new Set<Step>();
  let step = start;
  for (; !seen.has(step); step = step.parent as Step) seen.add(step);
  step.parent?.children.splice(step.parent.children.indexOf(step), 1);
  step.parent = undefined;
  return step;
}

/** Takes the place of a span that has not arrived, so that the content in its log records can be read. */
function standIn(spanId: string, records: LogRecord[]): Span {
  const { traceId, timeNs, resource, scope } = records[0] as LogRecord;
  const endNs = records.at(-1)?.timeNs ?? timeNs;
  return {
    ...blankSpan(resource, scope),
    traceId,
    spanId,
    parentSpanId: 'unknown',
    name: 'chat',
    startNs: timeNs,
    endNs,
  };
}

/** The part of a trace from one step down, as a trace of its own. Reconstructing it gives that step's case. */
export function subtrace(trace: Trace, top: Step): Trace {
  const steps = [top];
  for (const step of steps) for (const child of step.children) steps.push(child);
  const ids = new Set<string | null>(steps.map((step) => step.span.spanId));
  return {
    traceId: trace.traceId,
    spans: trace.spans
      .filter((span) => ids.has(span.spanId))
      .map((span) => (span.spanId === top.span.spanId ? { ...span, parentSpanId: null } : span)),
    logs: trace.logs.filter((record) => ids.has(record.spanId)),
  };
}

/** Orders steps by when they started. Clocks are often only exact to the millisecond, so the tree breaks ties. */
export function byStart(a: Step, b: Step): number {
  return a.span.startNs < b.span.startNs ? -1 : a.span.startNs > b.span.startNs ? 1 : a.position - b.position;
}
