import type { EvalCase } from './eval-case.ts';
import type { JsonObject } from './json.ts';
import type { Notice, Sources, StepKind, TraceFacts } from './reconstruction.ts';
import type { Score } from './score.ts';
import { type LogRecord, type Scope, type Span, toMilliseconds } from './span.ts';

/** A row of the trace list. `prompt` and `response` are the start of the text. */
export type TraceSummary = TraceFacts & {
  traceId: string;
  prompt: string | null;
  response: string | null;
  spanCount: number;
  scores: Score[];
  /** Why the trace could not be processed. */
  failure: string | null;
};

/** One whole trace. Until it settles, `evalCase` is null and `scores` is empty. */
export type TraceDetail = TraceFacts & {
  traceId: string;
  /** Counts up each time that the trace is derived; 0 until it settles. */
  revision: number;
  evalCase: EvalCase | null;
  sources: Sources;
  notices: Notice[];
  scores: Score[];
  failure: string | null;
  spans: SpanView[];
  logs: LogView[];
};

/** `low` to `high` is a 95% interval. The estimates are null when nothing was scored. */
export type MetricStats = {
  metric: string;
  version: string;
  count: number;
  mean: number | null;
  low: number | null;
  high: number | null;
  passRate: { mean: number; low: number; high: number } | null;
  skipped: number;
  failed: number;
};

export type Stats = { traces: number; errors: number; metrics: MetricStats[] };

/** `backlog` is the work still to do, and 0 when idle. */
export type Status = { traces: number; spans: number; backlog: number };

/** A span as plain JSON. Exact times are decimal strings, since a double cannot hold them. */
export type SpanView = Pick<
  Span,
  'spanId' | 'parentSpanId' | 'name' | 'kind' | 'status' | 'statusMessage' | 'droppedAttributes'
> & {
  step: StepKind;
  startMs: number;
  durationMs: number;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: JsonObject;
  events: { name: string; timeMs: number; attributes: JsonObject }[];
  links: { traceId: string; spanId: string; attributes: JsonObject }[];
  resource: JsonObject;
  scope: Scope;
};

export type LogView = Pick<LogRecord, 'spanId' | 'eventName' | 'body'> & { timeMs: number; attributes: JsonObject };

export function viewSpan(span: Span, step: StepKind): SpanView {
  const { spanId, parentSpanId, name, kind, status, statusMessage, droppedAttributes, scope, startNs, endNs } = span;
  return {
    spanId,
    parentSpanId,
    name,
    kind,
    step,
    status,
    statusMessage,
    startMs: toMilliseconds(startNs),
    durationMs: endNs > startNs ? toMilliseconds(endNs - startNs) : 0,
    startTimeUnixNano: String(startNs),
    endTimeUnixNano: String(endNs),
    attributes: Object.fromEntries(span.attributes),
    droppedAttributes,
    events: span.events.map((event) => ({
      name: event.name,
      timeMs: toMilliseconds(event.timeNs),
      attributes: Object.fromEntries(event.attributes),
    })),
    links: span.links.map((link) => ({ ...link, attributes: Object.fromEntries(link.attributes) })),
    resource: Object.fromEntries(span.resource),
    scope,
  };
}

export function viewLog({ spanId, eventName, body, timeNs, attributes }: LogRecord): LogView {
  return { spanId, eventName, body, timeMs: toMilliseconds(timeNs), attributes: Object.fromEntries(attributes) };
}
