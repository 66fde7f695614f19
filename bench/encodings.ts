// Encodes the workload's spans as OTLP export requests, independently of the codec that is being measured.
import type { WorkloadSpan } from './workload.ts';

type Attributes = WorkloadSpan['attributes'];

export const ENCODINGS = {
  protobuf: { encode: encodeProtobuf, contentType: 'application/x-protobuf' },
  json: { encode: encodeJson, contentType: 'application/json' },
};
export type Encoding = keyof typeof ENCODINGS;

const RESOURCE = {
  'service.name': 'support-bot',
  'service.version': '1.4.0',
  'deployment.environment.name': 'production',
};
const INTERNAL = 1;

const nanoseconds = (ms: number): bigint => BigInt(ms) * 1_000_000n;

function encodeProtobuf(spans: WorkloadSpan[]): Buffer {
  const encoded = spans.map((span) =>
    nested(
      2,
      nested(1, Buffer.from(span.traceId, 'hex')),
      nested(2, Buffer.from(span.spanId, 'hex')),
      ...(span.parentSpanId ? [nested(4, Buffer.from(span.parentSpanId, 'hex'))] : []),
      nested(5, span.name),
      integer(6, INTERNAL),
      fixed64(7, nanoseconds(span.startMs)),
      fixed64(8, nanoseconds(span.endMs)),
      ...keyValues(9, span.attributes),
    ),
  );
  const scope = nested(1, nested(1, 'workload'));
  return nested(1, nested(1, ...keyValues(1, RESOURCE)), nested(2, scope, Buffer.concat(encoded)));
}

function keyValues(field: number, attributes: Attributes): Buffer[] {
  const anyValue = (value: string | number): Buffer =>
    typeof value === 'string' ? nested(1, value) : Number.isInteger(value) ? integer(3, value) : fixed64(4, value);
  return Object.entries(attributes).map(([key, value]) => nested(field, nested(1, key), nested(2, anyValue(value))));
}

function nested(field: number, ...parts: (string | Buffer)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  return Buffer.concat([varint(field * 8 + 2), varint(body.length), body]);
}

function integer(field: number, value: number): Buffer {
  return Buffer.concat([varint(field * 8), varint(value)]);
}

function fixed64(field: number, value: bigint | number): Buffer {
  const bytes = Buffer.alloc(9, field * 8 + 1);
  if (typeof value === 'bigint') bytes.writeBigUInt64LE(value, 1);
  else bytes.writeDoubleLE(value, 1);
  return bytes;
}

function varint(value: number): Buffer {
  const bytes: number[] = [];
  for (; value > 127; value = Math.floor(value / 128)) bytes.push((value % 128) | 128);
  return Buffer.from([...bytes, value]);
}

function encodeJson(spans: WorkloadSpan[]): Buffer {
  const encoded = spans.map(({ startMs, endMs, attributes, ...span }) => ({
    ...span,
    kind: INTERNAL,
    startTimeUnixNano: String(nanoseconds(startMs)),
    endTimeUnixNano: String(nanoseconds(endMs)),
    attributes: jsonKeyValues(attributes),
  }));
  const resource = { attributes: jsonKeyValues(RESOURCE) };
  const scopeSpans = [{ scope: { name: 'workload' }, spans: encoded }];
  return Buffer.from(JSON.stringify({ resourceSpans: [{ resource, scopeSpans }] }));
}

function jsonKeyValues(attributes: Attributes): object[] {
  const anyValue = (value: string | number): object => {
    if (typeof value === 'string') return { stringValue: value };
    return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  };
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
}
