import { Hono } from 'hono';
import { isObject, type Json, type JsonObject } from '../model/json.ts';
import { encodeRequest, type Transcoded } from '../otlp/json.ts';
import { encodeExportReply } from '../otlp/replies.ts';
import { keyValues, unixNano } from '../otlp/values.ts';
import type { Collector } from './collector.ts';
import { answer, bodyOf, type Env, reply } from './http.ts';
import { receiveOtlp } from './otlp-http.ts';
import { parseBody } from './parse-body.ts';
import { Refusal } from './refusal.ts';

/** What a Genkit app calls at `GENKIT_TELEMETRY_SERVER`. */
export function genkitRoutes(collector: Collector): Hono<Env> {
  return new Hono<Env>()
    .post('/api/traces', (c) =>
      answer(c, ['json'], async () => {
        const rejections = await collector.receive('traces', async (memory) =>
          traceDataToOtlp(parseBody(await bodyOf(c, memory))),
        );
        return reply(200, 'json', encodeExportReply('traces', 'json', rejections));
      }),
    )
    .post('/api/otlp', (c) => receiveOtlp(c, collector, 'logs'));
}

function traceDataToOtlp(trace: Json): Transcoded {
  if (!isObject(trace) || !isObject(trace.spans)) {
    throw new Refusal('malformed', "the body must be Genkit's TraceData, whose spans are an object keyed by span id");
  }
  const scopeSpans: Json[] = [];
  for (const [spanId, span] of Object.entries(trace.spans)) {
    if (!isObject(span)) scopeSpans.push({ spans: [span] });
    else if (hasEnded(span)) {
      const identified = { traceId: trace.traceId ?? null, spanId, ...span };
      scopeSpans.push({ scope: span.instrumentationLibrary ?? null, spans: [toOtlpSpan(identified)] });
    }
  }
  return encodeRequest('traces', { resourceSpans: [{ scopeSpans }] });
}

/** Genkit also announces each span as it starts. The ended one repeats all of that, so the announcement is let go. */
function hasEnded({ endTime }: JsonObject): boolean {
  return typeof endTime === 'number' ? endTime > 0 : Boolean(endTime);
}

/** Values of the wrong type pass through, for the encoder to reject by name. */
function toOtlpSpan(span: JsonObject): JsonObject {
  const status = fieldsOf(span.status);
  return {
    traceId: span.traceId ?? null,
    spanId: span.spanId ?? null,
    parentSpanId: span.parentSpanId ?? null,
    name: span.displayName ?? null,
    kind: typeof span.spanKind === 'string' ? `SPAN_KIND_${span.spanKind.toUpperCase()}` : null,
    startTimeUnixNano: timeOf(span.startTime),
    endTimeUnixNano: timeOf(span.endTime),
    attributes: keyValues(span.attributes),
    events: itemsOf(fieldsOf(span.timeEvents).timeEvent).map(({ time, annotation }) => {
      const { description = null, attributes } = fieldsOf(annotation);
      return { timeUnixNano: timeOf(time), name: description, attributes: keyValues(attributes) };
    }),
    links: itemsOf(span.links).map(({ context, attributes }) => {
      const { traceId = null, spanId = null } = fieldsOf(context);
      return { traceId, spanId, attributes: keyValues(attributes) };
    }),
    status: { code: status.code ?? null, message: status.message ?? status.description ?? null },
  };
}

const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const itemsOf = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
const timeOf = (time: Json = null): Json => (typeof time === 'number' ? unixNano(time) : time);
