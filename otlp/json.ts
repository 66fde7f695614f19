import { isObject, type Json, type JsonObject, MAX_NESTING } from '../model/json.ts';
import { cutText } from '../model/text.ts';
import { bodyText, parseBody } from './json-body.ts';
import { Tally } from './limits.ts';
import {
  ANY_VALUE,
  type Field,
  isMessage,
  type Message,
  RECORDS,
  REQUESTS,
  type Signal,
  wireTypeOf,
} from './schema.ts';
import { MalformedOtlp, tag, toBuffer, Writer } from './wire.ts';

/** `rejections` has a reason for each record that was left out because it is invalid. */
export type Transcoded = { request: Buffer; rejections: string[] };

/** Turns an OTLP JSON export request into protobuf, so that both encodings take one path from here on. */
export function jsonToProtobuf(signal: Signal, body: Uint8Array): Transcoded {
  const text = bodyText(body);
  try {
    return encodeRequest(signal, parseBody(text), false);
  } catch (error) {
    if (!(error instanceof RoundedInteger)) throw error;
    // Few senders write 64-bit integers as bare numbers, so only they pay for a second pass.
    return encodeRequest(signal, parseBody(text.replace(BARE_INTEGER, '$1"$2"')));
  }
}

// This cannot match inside a string, where a backslash would come before the quote.
const BARE_INTEGER = /((?:intValue|int_value|UnixNano|unix_nano)"\s*:\s*)(-?\d{16,20})(?![\d.eE])/g;

/** Encodes a request that has the shape of OTLP JSON. `exact` says that no parser has rounded its numbers. */
export function encodeRequest(signal: Signal, request: Json, exact = true): Transcoded {
  const job: Job = { writer: Writer.create(), record: RECORDS[signal], rejections: [], tally: new Tally(), exact };
  try {
    if (!isObject(request)) throw new MalformedOtlp('it must be a JSON object');
    const foreign = Object.keys(request).find((key) => /^resource_?(spans|logs|metrics)$/i.test(key));
    if (foreign && !REQUESTS[signal].byName.has(foreign)) throw new MalformedOtlp(`it holds ${foreign}`);
    writeMessage(job, REQUESTS[signal], request, 0);
  } catch (error) {
    if (!(error instanceof MalformedOtlp)) throw error;
    throw new MalformedOtlp(`the body is not an OTLP ${signal} request: ${error.message}`);
  }
  return { request: toBuffer(job.writer.finish(true)), rejections: job.rejections };
}

class RoundedInteger extends Error {}

type Job = { writer: Writer; record: Message; rejections: string[]; tally: Tally; exact: boolean };

function writeMessage(job: Job, message: Message, object: JsonObject, depth: number): void {
  if (depth > MAX_NESTING) throw new MalformedOtlp(`a value is nested more than ${MAX_NESTING} deep`);
  for (const name in object) {
    const field = message.byName.get(name);
    const value = object[name] ?? null;
    if (!field || value === null) continue;
    if (!field.repeated) writeField(job, field, name, value, depth);
    else if (!Array.isArray(value)) throw invalid(name, 'an array', value);
    else if (field.type === job.record) for (const item of value) writeRecord(job, field, name, item);
    else for (const item of value) writeField(job, field, name, item ?? {}, depth);
  }
}

/** A bad record is wound back, so that it is left out alone. */
function writeRecord(job: Job, field: Field, name: string, record: Json): void {
  job.tally.record();
  const { writer } = job;
  const start = writer.pos;
  const open = writer.states?.length ?? 0;
  try {
    writeField(job, field, name, record, 0);
  } catch (error) {
    if (!(error instanceof MalformedOtlp)) throw error;
    job.rejections.push(error.message);
    while ((writer.states?.length ?? 0) > open) writer.reset();
    writer.pos = start;
  }
}

function writeField(job: Job, field: Field, name: string, value: Json, depth: number): void {
  const { type } = field;
  if (type === 'int64' && isNoInt64(value)) {
    // JavaScript's exporter calls any whole number an integer, even 1e30, and Genkit's any number at all.
    writeMessage(job, ANY_VALUE, { doubleValue: value }, depth);
    return;
  }
  const writer = job.writer.uint32(tag(field.number, wireTypeOf(field)));
  if (isMessage(type)) {
    if (!isObject(value)) throw invalid(name, 'an object', value);
    writer.fork();
    writeMessage(job, type, value, type === ANY_VALUE ? depth + 1 : depth);
    writer.ldelim();
  } else if (type === 'string') writer.string(asString(name, value).toWellFormed());
  else if (type === 'id') writer.bytes(asId(asString(name, value)));
  else if (type === 'bytes') writer.bytes(Buffer.from(asString(name, value), 'base64'));
  else if (type === 'bool') writer.bool(asBoolean(name, value));
  else if (type === 'double') writer.double(asDouble(name, value));
  else if (type === 'int64') writer.int64(asLong(job, name, value, -(2n ** 63n)));
  else if (type === 'fixed64') writer.fixed64(asLong(job, name, value, 0n));
  else if (type === 'fixed32') writer.fixed32(asLong(job, name, value, 0n).low);
  else if (type === 'uint32' || typeof value === 'number') writer.uint32(asLong(job, name, value, 0n).low);
  else writer.uint32(Math.max(0, type.indexOf(asString(name, value))));
}

function asString(name: string, value: Json): string {
  if (typeof value !== 'string') throw invalid(name, 'a string', value);
  return value;
}

function asBoolean(name: string, value: Json): boolean {
  if (typeof value !== 'boolean') throw invalid(name, 'true or false', value);
  return value;
}

function asDouble(name: string, value: Json): number {
  if (typeof value !== 'number' && typeof value !== 'string') throw invalid(name, 'a number', value);
  return Number(value);
}

/** The specification says hex, but protobuf's own JSON printers write base64. Anything else fails as a wrong length. */
function asId(text: string): Uint8Array {
  if (text.length > 32) return new Uint8Array(1);
  if (/^([\da-f]{2})*$/i.test(text)) return Buffer.from(text, 'hex');
  return /^([\w+/-]{22}(==)?|[\w+/-]{11}=?)$/.test(text) ? Buffer.from(text, 'base64') : new Uint8Array(1);
}

function isNoInt64(value: Json): boolean {
  if (typeof value === 'number') return !Number.isInteger(value) || Math.abs(value) > 2 ** 63;
  return typeof value === 'string' && /^-?\d{19,20}$/.test(value) && BigInt.asIntN(64, BigInt(value)) !== BigInt(value);
}

type Long = { low: number; high: number; unsigned: boolean };

function asLong(job: Job, name: string, value: Json, least: bigint): Long {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && !job.exact) throw new RoundedInteger();
  const whole = typeof value === 'string' ? /^-?\d{1,20}$/.test(value) : Number.isInteger(value);
  const integer = whole ? BigInt(value as string | number) : null;
  if (integer === null || integer < least || integer >= least + 2n ** 64n)
    throw invalid(name, 'a 64-bit integer', value);
  return { low: Number(BigInt.asIntN(32, integer)), high: Number(BigInt.asIntN(32, integer >> 32n)), unsigned: false };
}

function invalid(name: string, wanted: string, value: Json): MalformedOtlp {
  const found =
    typeof value === 'object' && value ? (Array.isArray(value) ? 'an array' : 'an object') : JSON.stringify(value);
  return new MalformedOtlp(`${name} must be ${wanted}, not ${cutText(found, 40)}`);
}
