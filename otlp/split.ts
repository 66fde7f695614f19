import { MAX_NESTING } from '../model/json.ts';
import { messageOf } from '../model/text.ts';
import { MAX_SPLIT_BYTES, RequestTooLarge, Tally } from './limits.ts';
import {
  ANY_VALUE,
  DELIMITED,
  type Message,
  RECORDS,
  REMOTE_PARENT,
  RESOURCE,
  SCOPE,
  type Signal,
  VARINT,
} from './schema.ts';
import { type Allocate, Cursor, MalformedOtlp, tag } from './wire.ts';

/** One trace's part of a request: itself a whole OTLP export request, in protobuf. */
export type Fragment = {
  traceId: string;
  signal: Signal;
  /** It holds a span with no parent, or a remote one. */
  hasTop: boolean;
  body: Buffer;
};

/** `rejections` has a reason for each record that was left out because it is invalid. */
export type SplitRequest = { fragments: Fragment[]; rejections: string[] };

/**
 * Checks a protobuf export request and splits it by trace, without decoding any value. Log records that belong to no
 * trace are left out. All the bodies are copied into one buffer from `allocate`. Throws `MalformedOtlp` if the request
 * as a whole cannot be read.
 */
export function splitByTrace(signal: Signal, request: Buffer, allocate: Allocate = Buffer.allocUnsafe): SplitRequest {
  const cursor = new Cursor(request);
  const tally = new Tally();
  const drafts = new Map<string, Draft>();
  const rejections: string[] = [];
  const addRecord = (header: Header, end: number): void => {
    const start = cursor.pos;
    tally.record();
    // Or a false length in each of many records could have the rest of the request read each time.
    cursor.len = end;
    try {
      const { traceId, top } = signal === 'traces' ? identifySpan(cursor, end) : identifyLog(cursor, end);
      if (!traceId) return;
      cursor.pos = start;
      checkMessage(cursor, tally, end, RECORDS[signal], 0);
      let draft = drafts.get(traceId);
      if (!draft) {
        draft = { hasTop: false, groups: [] };
        drafts.set(traceId, draft);
      }
      draft.hasTop ||= top;
      const group = draft.groups.at(-1);
      if (group?.header === header) group.records.push([start, end]);
      else draft.groups.push({ header, records: [[start, end]] });
    } catch (error) {
      if (error instanceof RequestTooLarge) throw error;
      rejections.push(messageOf(error));
    } finally {
      cursor.len = request.length;
    }
  };
  try {
    cursor.each(1, request.length, (resourceEnd) => {
      const resource = findHeaderField(cursor, tally, resourceEnd, RESOURCE);
      cursor.each(2, resourceEnd, (scopeEnd) => {
        const header = { resource, scope: findHeaderField(cursor, tally, scopeEnd, SCOPE) };
        cursor.each(2, scopeEnd, (end) => addRecord(header, end));
      });
    });
  } catch (error) {
    if (error instanceof RequestTooLarge) throw error;
    throw new MalformedOtlp(`the body is not an OTLP ${signal} request: ${messageOf(error)}`);
  }
  return { fragments: assemble(signal, request, drafts, allocate), rejections };
}

type Range = [start: number, end: number];
type Header = { resource: Range; scope: Range };
type Group = { header: Header; records: Range[] };
type Draft = { hasTop: boolean; groups: Group[] };
type Identity = { traceId: string | null; top: boolean };

const NO_ID: Range = [0, 0];

function identifySpan(cursor: Cursor, end: number): Identity {
  let [traceId, spanId, parentId, flags] = [NO_ID, NO_ID, NO_ID, 0];
  while (cursor.pos < end) {
    const found = cursor.uint32();
    if (found === tag(1, DELIMITED)) traceId = stepOver(cursor);
    else if (found === tag(2, DELIMITED)) spanId = stepOver(cursor);
    else if (found === tag(4, DELIMITED)) parentId = stepOver(cursor);
    else if (found === 133) flags = cursor.fixed32();
    else cursor.skipType(found & 7);
  }
  const { buf } = cursor;
  if (!isId(buf, traceId, 16)) throw new MalformedOtlp('a trace id must be 16 bytes (32 hex digits), not all zero');
  if (!isId(buf, spanId, 8)) throw new MalformedOtlp('a span id must be 8 bytes (16 hex digits), not all zero');
  const parentSize = parentId[1] - parentId[0];
  if (parentSize > 0 && parentSize !== 8) throw new MalformedOtlp('a parent span id must be empty or 8 bytes');
  const top = !isId(buf, parentId, 8) || (flags & REMOTE_PARENT) === REMOTE_PARENT;
  return { traceId: buf.toString('hex', traceId[0], traceId[1]), top };
}

function identifyLog(cursor: Cursor, end: number): Identity {
  let traceId = NO_ID;
  cursor.each(9, end, (idEnd) => {
    traceId = [cursor.pos, idEnd];
  });
  return { traceId: isId(cursor.buf, traceId, 16) ? cursor.buf.toString('hex', ...traceId) : null, top: false };
}

function stepOver(cursor: Cursor): Range {
  const end = cursor.fieldEnd();
  const range: Range = [cursor.pos, end];
  cursor.pos = end;
  return range;
}

function isId(bytes: Buffer, [start, end]: Range, size: number): boolean {
  if (end - start !== size) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== 0) return true;
  return false;
}

/** Finds the resource or scope, which may come after the records that it describes, and leaves the cursor as it was. */
function findHeaderField(cursor: Cursor, tally: Tally, end: number, type: Message): Range {
  const start = cursor.pos;
  let range: Range = [0, 0];
  tally.value();
  cursor.each(1, end, (fieldEnd) => {
    range = [cursor.pos, fieldEnd];
    checkMessage(cursor, tally, fieldEnd, type, 0);
  });
  cursor.pos = start;
  return range;
}

/** Whatever passes this can be decoded, so that nothing unreadable is ever acknowledged. */
function checkMessage(cursor: Cursor, tally: Tally, end: number, message: Message, depth: number): void {
  if (depth > MAX_NESTING) throw new MalformedOtlp(`a value is nested more than ${MAX_NESTING} deep`);
  tally.value();
  while (cursor.pos < end) {
    const found = cursor.uint32();
    const field = message.byNumber[found >>> 3];
    if (found < 8 || (field && (found & 7) !== field.wireType)) {
      throw new MalformedOtlp(`field ${found >>> 3} has the wrong type`);
    }
    if (field?.nested) {
      checkMessage(cursor, tally, cursor.fieldEnd(end), field.nested, field.nested === ANY_VALUE ? depth + 1 : depth);
    } else if (field && (found & 7) === VARINT) cursor.int64();
    else cursor.skipType(found & 7);
  }
  if (cursor.pos > end) throw new MalformedOtlp('a field is longer than the message around it');
}

const varintSize = (value: number): number => Math.ceil((32 - Math.clz32(value | 1)) / 7);
const fieldSize = (length: number): number => 1 + varintSize(length) + length;
const rangeSize = ([start, end]: Range): number => fieldSize(end - start);
const scopeSize = ({ header, records }: Group): number =>
  records.reduce((sum, record) => sum + rangeSize(record), rangeSize(header.scope));
const resourceSize = (group: Group): number => rangeSize(group.header.resource) + fieldSize(scopeSize(group));

function assemble(signal: Signal, request: Buffer, drafts: Map<string, Draft>, allocate: Allocate): Fragment[] {
  let total = 0;
  for (const { groups } of drafts.values()) for (const group of groups) total += fieldSize(resourceSize(group));
  if (total > MAX_SPLIT_BYTES) {
    throw new RequestTooLarge(
      `with its resource repeated for each trace, the request is over ${MAX_SPLIT_BYTES} bytes`,
    );
  }
  const out = allocate(total);
  let at = 0;
  const open = (number: number, length: number): void => {
    out[at++] = tag(number, DELIMITED);
    let rest = length;
    for (; rest > 127; rest >>>= 7) out[at++] = (rest & 127) | 128;
    out[at++] = rest;
  };
  const copy = (number: number, [start, end]: Range): void => {
    open(number, end - start);
    at += request.copy(out, at, start, end);
  };
  return Array.from(drafts, ([traceId, { hasTop, groups }]) => {
    const start = at;
    for (const group of groups) {
      open(1, resourceSize(group));
      copy(1, group.header.resource);
      open(2, scopeSize(group));
      copy(1, group.header.scope);
      for (const record of group.records) copy(2, record);
    }
    return { traceId, signal, hasTop, body: out.subarray(start, at) };
  });
}
