import { z } from 'zod';
import type { StepKind } from './reconstruction.ts';
import { jsonObjectSchema, jsonSchema, stepKindSchema } from './schemas.ts';
import { type LogRecord, SPAN_KINDS, type Span, STATUS_CODES, toMilliseconds } from './span.ts';

/** A span as plain JSON. Exact times are decimal strings, since a double cannot hold them. */
export const spanViewSchema = z.object({
  spanId: z.string(),
  parentSpanId: z.string().nullable(),
  name: z.string(),
  kind: z.enum(SPAN_KINDS),
  step: stepKindSchema,
  status: z.enum(STATUS_CODES),
  statusMessage: z.string(),
  startMs: z.number(),
  durationMs: z.number(),
  startTimeUnixNano: z.string(),
  endTimeUnixNano: z.string(),
  attributes: jsonObjectSchema,
  droppedAttributes: z.int(),
  events: z.array(z.object({ name: z.string(), timeMs: z.number(), attributes: jsonObjectSchema })),
  links: z.array(z.object({ traceId: z.string(), spanId: z.string(), attributes: jsonObjectSchema })),
  resource: jsonObjectSchema,
  scope: z.object({ name: z.string(), version: z.string() }),
});
export type SpanView = z.infer<typeof spanViewSchema>;

export const logViewSchema = z.object({
  spanId: z.string().nullable(),
  eventName: z.string(),
  body: jsonSchema,
  timeMs: z.number(),
  attributes: jsonObjectSchema,
});
export type LogView = z.infer<typeof logViewSchema>;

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
