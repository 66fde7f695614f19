import { type Json, jsonText } from '../model/json.ts';
import {
  type Attributes,
  blankSpan,
  type LogRecord,
  type Scope,
  SPAN_KINDS,
  type Span,
  type SpanEvent,
  STATUS_CODES,
} from '../model/span.ts';
import { readName, readText } from './read-text.ts';
import { REMOTE_PARENT } from './schema.ts';
import { Cursor } from './wire.ts';

// Each `case` below is a protobuf tag: the field's number × 8 + its wire type. `schema.ts` names the numbers.

/** Decodes an export request that `splitByTrace` has checked. */
export function decodeSpans(request: Buffer): Span[] {
  return decodeRecords(request, readSpan);
}

/** Decodes an export request that `splitByTrace` has checked. */
export function decodeLogs(request: Buffer): LogRecord[] {
  return decodeRecords(request, readLogRecord);
}

type RecordReader<T> = (cursor: Cursor, end: number, resource: Attributes, scope: Scope) => T;

function decodeRecords<T>(request: Buffer, read: RecordReader<T>): T[] {
  const cursor = new Cursor(request);
  const records: T[] = [];
  cursor.each(1, request.length, (resourceEnd) => {
    const resource = new Map<string, Json>();
    const resourceStart = cursor.pos;
    cursor.each(1, resourceEnd, (end) => cursor.each(1, end, (pairEnd) => readPair(cursor, pairEnd, resource)));
    cursor.pos = resourceStart;
    cursor.each(2, resourceEnd, (scopeEnd) => {
      const scope: Scope = { name: '', version: '' };
      const scopeStart = cursor.pos;
      cursor.each(1, scopeEnd, (end) => readScope(cursor, end, scope));
      cursor.pos = scopeStart;
      cursor.each(2, scopeEnd, (end) => records.push(read(cursor, end, resource, scope)));
    });
  });
  return records;
}

function readScope(cursor: Cursor, end: number, scope: Scope): void {
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 10) scope.name = readName(cursor);
    else if (tag === 18) scope.version = readName(cursor);
    else cursor.skipType(tag & 7);
  }
}

function readSpan(cursor: Cursor, end: number, resource: Attributes, scope: Scope): Span {
  const attributes = new Map<string, Json>();
  const span = blankSpan(resource, scope, attributes);
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 74) readPair(cursor, cursor.fieldEnd(), attributes);
    else if (tag === 10) span.traceId = cursor.text('hex');
    else if (tag === 18) span.spanId = cursor.text('hex');
    else if (tag === 26) span.traceState = readText(cursor);
    else if (tag === 34) span.parentSpanId = readSpanId(cursor);
    else if (tag === 42) span.name = readName(cursor);
    else if (tag === 48) span.kind = SPAN_KINDS[cursor.uint32()] ?? 'unspecified';
    else if (tag === 57) span.startNs = cursor.nanoseconds();
    else if (tag === 65) span.endNs = cursor.nanoseconds();
    else if (tag === 80) span.droppedAttributes = cursor.uint32();
    else if (tag === 90) span.events.push(readEvent(cursor, cursor.fieldEnd()));
    else if (tag === 106) span.links.push(readLink(cursor, cursor.fieldEnd()));
    else if (tag === 122) readStatus(cursor, cursor.fieldEnd(), span);
    else if (tag === 133) span.remoteParent = (cursor.fixed32() & REMOTE_PARENT) === REMOTE_PARENT;
    else cursor.skipType(tag & 7);
  }
  return span;
}

function readEvent(cursor: Cursor, end: number): SpanEvent {
  const event = { name: '', timeNs: 0n, attributes: new Map<string, Json>() };
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 9) event.timeNs = cursor.nanoseconds();
    else if (tag === 18) event.name = readText(cursor);
    else if (tag === 26) readPair(cursor, cursor.fieldEnd(), event.attributes);
    else cursor.skipType(tag & 7);
  }
  return event;
}

function readLink(cursor: Cursor, end: number): Span['links'][number] {
  const link = { traceId: '', spanId: '', attributes: new Map<string, Json>() };
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 10) link.traceId = cursor.text('hex');
    else if (tag === 18) link.spanId = cursor.text('hex');
    else if (tag === 34) readPair(cursor, cursor.fieldEnd(), link.attributes);
    else cursor.skipType(tag & 7);
  }
  return link;
}

function readStatus(cursor: Cursor, end: number, span: Span): void {
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 18) span.statusMessage = readText(cursor);
    else if (tag === 24) span.status = STATUS_CODES[cursor.uint32()] ?? 'unset';
    else cursor.skipType(tag & 7);
  }
}

function readLogRecord(cursor: Cursor, end: number, resource: Attributes, scope: Scope): LogRecord {
  const attributes = new Map<string, Json>();
  const log: LogRecord = {
    traceId: '',
    spanId: null,
    timeNs: 0n,
    eventName: '',
    body: null,
    attributes,
    resource,
    scope,
  };
  let observedNs = 0n;
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 9) log.timeNs = cursor.nanoseconds();
    else if (tag === 42) log.body = readValue(cursor, cursor.fieldEnd());
    else if (tag === 50) readPair(cursor, cursor.fieldEnd(), attributes);
    else if (tag === 74) log.traceId = cursor.text('hex');
    else if (tag === 82) log.spanId = readSpanId(cursor);
    else if (tag === 89) observedNs = cursor.nanoseconds();
    else if (tag === 98) log.eventName = readText(cursor);
    else cursor.skipType(tag & 7);
  }
  log.timeNs ||= observedNs;
  log.eventName ||= jsonText(attributes.get('event.name') ?? '');
  return log;
}

function readPair(cursor: Cursor, end: number, into: Map<string, Json>): void {
  let key = '';
  let value: Json = null;
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 10) key = readName(cursor);
    else if (tag === 18) value = readValue(cursor, cursor.fieldEnd());
    else cursor.skipType(tag & 7);
  }
  into.set(key, value);
}

function readValue(cursor: Cursor, end: number): Json {
  let value: Json = null;
  while (cursor.pos < end) {
    const tag = cursor.uint32();
    if (tag === 10) value = readText(cursor);
    else if (tag === 16) value = cursor.bool();
    else if (tag === 24) value = readInteger(cursor);
    else if (tag === 33) value = finiteOrNull(cursor.double());
    else if (tag === 42) value = readArray(cursor, cursor.fieldEnd());
    else if (tag === 50) value = readObject(cursor, cursor.fieldEnd());
    else if (tag === 58) value = cursor.text('base64');
    else cursor.skipType(tag & 7);
  }
  return value;
}

function readArray(cursor: Cursor, end: number): Json {
  const items: Json[] = [];
  cursor.each(1, end, (itemEnd) => items.push(readValue(cursor, itemEnd)));
  return items;
}

function readObject(cursor: Cursor, end: number): Json {
  const pairs = new Map<string, Json>();
  cursor.each(1, end, (pairEnd) => readPair(cursor, pairEnd, pairs));
  return Object.fromEntries(pairs);
}

function readInteger(cursor: Cursor): number | string {
  const { low, high } = cursor.int64();
  const value = high * 2 ** 32 + (low >>> 0);
  return Number.isSafeInteger(value) ? value : String((BigInt(high) << 32n) + BigInt(low >>> 0));
}

function readSpanId(cursor: Cursor): string | null {
  const id = cursor.text('hex');
  return id.length === 16 && id !== '0000000000000000' ? id : null;
}

function finiteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}
