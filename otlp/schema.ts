/** The part of opentelemetry-proto that tracegrade keeps: each message's fields by their JSON name. */

export type Scalar = 'string' | 'bytes' | 'id' | 'bool' | 'uint32' | 'int64' | 'double' | 'fixed32' | 'fixed64';

export type Field = {
  number: number;
  /** A scalar, a message, or the names of an enum's values. */
  type: Scalar | Message | readonly string[];
  repeated: boolean;
  wireType: number;
  /** The type, if it is a message. */
  nested: Message | undefined;
};

/** `names` are the usual ones, in camel case. */
export type Message = { names: string[]; byName: Map<string, Field>; byNumber: (Field | undefined)[] };

export type Signal = 'traces' | 'logs';

export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
export const FIXED32 = 5;

function wireTypeOf(type: Field['type']): number {
  if (type === 'double' || type === 'fixed64') return FIXED64;
  if (type === 'fixed32') return FIXED32;
  return type === 'bool' || type === 'uint32' || type === 'int64' || Array.isArray(type) ? VARINT : DELIMITED;
}

function message(
  fields: Record<string, Field>,
  into: Message = { names: [], byName: new Map(), byNumber: [] },
): Message {
  for (const [name, field] of Object.entries(fields)) {
    // The OpenTelemetry Collector also takes the snake_case names, so some senders rely on them.
    const snakeCase = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    into.names.push(name);
    into.byName.set(name, field).set(snakeCase, field);
    into.byNumber[field.number] = field;
  }
  return into;
}

const one = (number: number, type: Field['type'], repeated = false): Field => {
  const nested = typeof type === 'object' && 'byNumber' in type ? type : undefined;
  return { number, type, repeated, wireType: wireTypeOf(type), nested };
};
const many = (number: number, type: Message): Field => one(number, type, true);

// Filled in below, since it contains itself.
export const ANY_VALUE = message({});
export const DOUBLE_VALUE = one(4, 'double');
const KEY_VALUE = message({ key: one(1, 'string'), value: one(2, ANY_VALUE) });
message(
  {
    stringValue: one(1, 'string'),
    boolValue: one(2, 'bool'),
    intValue: one(3, 'int64'),
    doubleValue: DOUBLE_VALUE,
    arrayValue: one(5, message({ values: many(1, ANY_VALUE) })),
    kvlistValue: one(6, message({ values: many(1, KEY_VALUE) })),
    bytesValue: one(7, 'bytes'),
  },
  ANY_VALUE,
);

export const RESOURCE = message({ attributes: many(1, KEY_VALUE), droppedAttributesCount: one(2, 'uint32') });

export const SCOPE = message({
  name: one(1, 'string'),
  version: one(2, 'string'),
  attributes: many(3, KEY_VALUE),
  droppedAttributesCount: one(4, 'uint32'),
});

const EVENT = message({
  timeUnixNano: one(1, 'fixed64'),
  name: one(2, 'string'),
  attributes: many(3, KEY_VALUE),
  droppedAttributesCount: one(4, 'uint32'),
});

const LINK = message({
  traceId: one(1, 'id'),
  spanId: one(2, 'id'),
  traceState: one(3, 'string'),
  attributes: many(4, KEY_VALUE),
  droppedAttributesCount: one(5, 'uint32'),
  flags: one(6, 'fixed32'),
});

const SPAN_KIND = ['UNSPECIFIED', 'INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'].map((k) => `SPAN_KIND_${k}`);
const STATUS_CODE = ['UNSET', 'OK', 'ERROR'].map((code) => `STATUS_CODE_${code}`);
const SEVERITY = [
  'UNSPECIFIED',
  ...['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL'].flatMap((level) => ['', 2, 3, 4].map((n) => level + n)),
].map((name) => `SEVERITY_NUMBER_${name}`);

const SPAN = message({
  traceId: one(1, 'id'),
  spanId: one(2, 'id'),
  traceState: one(3, 'string'),
  parentSpanId: one(4, 'id'),
  name: one(5, 'string'),
  kind: one(6, SPAN_KIND),
  startTimeUnixNano: one(7, 'fixed64'),
  endTimeUnixNano: one(8, 'fixed64'),
  attributes: many(9, KEY_VALUE),
  droppedAttributesCount: one(10, 'uint32'),
  events: many(11, EVENT),
  droppedEventsCount: one(12, 'uint32'),
  links: many(13, LINK),
  droppedLinksCount: one(14, 'uint32'),
  status: one(15, message({ message: one(2, 'string'), code: one(3, STATUS_CODE) })),
  flags: one(16, 'fixed32'),
});

const LOG_RECORD = message({
  timeUnixNano: one(1, 'fixed64'),
  severityNumber: one(2, SEVERITY),
  severityText: one(3, 'string'),
  body: one(5, ANY_VALUE),
  attributes: many(6, KEY_VALUE),
  droppedAttributesCount: one(7, 'uint32'),
  flags: one(8, 'fixed32'),
  traceId: one(9, 'id'),
  spanId: one(10, 'id'),
  observedTimeUnixNano: one(11, 'fixed64'),
  eventName: one(12, 'string'),
});

function request(resources: string, scopes: string, records: string, record: Message): Message {
  const schemaUrl = one(3, 'string');
  const scoped = message({ scope: one(1, SCOPE), [records]: many(2, record), schemaUrl });
  return message({
    [resources]: many(1, message({ resource: one(1, RESOURCE), [scopes]: many(2, scoped), schemaUrl })),
  });
}

export const RECORDS: Record<Signal, Message> = { traces: SPAN, logs: LOG_RECORD };

export const REQUESTS: Record<Signal, Message> = {
  traces: request('resourceSpans', 'scopeSpans', 'spans', SPAN),
  logs: request('resourceLogs', 'scopeLogs', 'logRecords', LOG_RECORD),
};

/** The span flags that say "it is known whether the parent is remote" and "it is". */
export const REMOTE_PARENT = 0x300;
