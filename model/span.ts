import type { Json } from './json.ts';

/** Bytes are base64, an integer too large for a double is its digits, and an empty or non-finite value is null. */
export type Attributes = ReadonlyMap<string, Json>;

export type Scope = { name: string; version: string };

export type SpanEvent = { name: string; timeNs: bigint; attributes: Attributes };

export const SPAN_KINDS = ['unspecified', 'internal', 'server', 'client', 'producer', 'consumer'] as const;
export const STATUS_CODES = ['unset', 'ok', 'error'] as const;

/** A span as it was sent. Ids are lower-case hex. */
export type Span = {
  traceId: string;
  spanId: string;
  parentSpanId: string | null;
  /** The parent is in another process, which may not export to us. */
  remoteParent: boolean;
  traceState: string;
  name: string;
  kind: (typeof SPAN_KINDS)[number];
  startNs: bigint;
  endNs: bigint;
  attributes: Attributes;
  /** How many attributes the sender's SDK discarded at its limit. */
  droppedAttributes: number;
  events: SpanEvent[];
  links: { traceId: string; spanId: string; attributes: Attributes }[];
  status: (typeof STATUS_CODES)[number];
  statusMessage: string;
  resource: Attributes;
  scope: Scope;
};

export type LogRecord = {
  traceId: string;
  spanId: string | null;
  /** The record's own time or, if it has none, when it was observed. */
  timeNs: bigint;
  /** The record's `event_name` field or, in older SDKs, its `event.name` attribute. */
  eventName: string;
  body: Json;
  attributes: Attributes;
  resource: Attributes;
  scope: Scope;
};

/**
 * All that has arrived of one trace, without repeats. Spans are ordered by start, end and id. Log records are
 * ordered by time, and those with one time stay in the order sent.
 */
export type Trace = { traceId: string; spans: Span[]; logs: LogRecord[] };

/** A span with every field at OTLP's default. */
export function blankSpan(resource: Attributes, scope: Scope, attributes: Attributes = new Map()): Span {
  return {
    traceId: '',
    spanId: '',
    parentSpanId: null,
    remoteParent: false,
    traceState: '',
    name: '',
    kind: 'unspecified',
    startNs: 0n,
    endNs: 0n,
    attributes,
    droppedAttributes: 0,
    events: [],
    links: [],
    status: 'unset',
    statusMessage: '',
    resource,
    scope,
  };
}

export function toMilliseconds(nanoseconds: bigint): number {
  return Number(nanoseconds / 1000n) / 1000;
}

/** The span that the trace began with or, if that has not arrived, the earliest. */
export function topSpanOf({ spans }: Trace): Span | undefined {
  return spans.find(({ parentSpanId, remoteParent }) => parentSpanId === null || remoteParent) ?? spans[0];
}
