import { randomBytes } from 'node:crypto';

export const newId = (bytes = 16) => randomBytes(bytes).toString('hex');

const message = (role, content) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);

/** The spans of one run of a flow, in GenAI attributes: an optional retrieval, a model call, and last the root. */
export function flowSpans({
  traceId = newId(),
  flow = 'chat',
  prompt = 'When do you open?',
  response = 'We open at nine.',
  documents,
  model = 'gpt-4o-mini',
  error = false,
  startMs = Date.now() - 2000,
  durationMs = 1000,
  attributes = {},
  ...rest
} = {}) {
  const spanId = newId(8);
  const common = { traceId, startMs, endMs: startMs + durationMs, ...rest };
  const child = { ...common, parentSpanId: spanId };
  const messages = {
    'gen_ai.input.messages': message('user', prompt),
    ...(!error && { 'gen_ai.output.messages': message('assistant', response) }),
  };
  const status = error ? { code: 2, message: 'The model is overloaded.' } : undefined;
  const retrieval = documents && {
    'gen_ai.operation.name': 'retrieval',
    'gen_ai.retrieval.documents': JSON.stringify(documents.map((content) => ({ content }))),
  };
  const call = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': model,
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 20,
  };
  const root = { 'gen_ai.operation.name': 'invoke_workflow', ...messages, ...attributes };
  return [
    ...(retrieval ? [{ ...child, spanId: newId(8), name: 'search', endMs: startMs, attributes: retrieval }] : []),
    { ...child, spanId: newId(8), name: `chat ${model}`, status, attributes: { ...call, ...messages } },
    { ...common, spanId, name: flow, status, attributes: root },
  ];
}

/** An OTLP JSON export request. Spans have times in milliseconds and plain attributes; other keys pass through. */
export function otlpJson(spans, resource = { 'service.name': 'shop' }) {
  const nanoseconds = (ms) => String(BigInt(ms) * 1_000_000n);
  const encoded = spans.map(({ startMs = Date.now(), endMs = startMs, attributes = {}, ...span }) => ({
    startTimeUnixNano: nanoseconds(startMs),
    endTimeUnixNano: nanoseconds(endMs),
    attributes: keyValues(attributes),
    ...span,
  }));
  return { resourceSpans: [{ resource: { attributes: keyValues(resource) }, scopeSpans: [{ spans: encoded }] }] };
}

export function keyValues(attributes) {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
}

export function anyValue(value) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return value === null ? {} : { kvlistValue: { values: keyValues(value) } };
}
