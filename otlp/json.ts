import { type Json, MAX_NESTING } from '../model/json.ts';
import { cutText } from '../model/text.ts';
import { BrokenJson, JsonReader, OPEN_ARRAY, OPEN_OBJECT, type Output, QUOTE } from './json-reader.ts';
import { Tally } from './limits.ts';
import {
  ANY_VALUE,
  DELIMITED,
  DOUBLE_VALUE,
  type Field,
  type Message,
  RECORDS,
  REQUESTS,
  type Signal,
} from './schema.ts';
import { type Allocate, MalformedOtlp, tag, toBuffer, viewOf, Writer } from './wire.ts';

/** `rejections` has a reason for each record that was left out because it is invalid. */
export type Transcoded = { request: Buffer; rejections: string[] };

/** Turns an OTLP JSON export request into protobuf, so that both encodings take one path from here on. */
export function jsonToProtobuf(signal: Signal, body: Buffer, allocate: Allocate = Buffer.allocUnsafe): Transcoded {
  const tally = new Tally();
  const reader = new JsonReader(body, tally);
  const writer = Writer.create();
  // No field is longer in protobuf than in JSON, so strings can be copied straight in.
  const bytes = allocate(body.length + 64);
  writer.buf = bytes;
  const out: Output = { bytes, view: viewOf(bytes) };
  const job: Job = { reader, writer, out, request: REQUESTS[signal], record: RECORDS[signal], rejections: [], tally };
  try {
    writeMessage(job, job.request, 'it', 0);
    reader.finish();
  } catch (error) {
    if (error instanceof BrokenJson) throw new MalformedOtlp(`the body is not JSON: ${error.message}`);
    if (!(error instanceof MalformedOtlp)) throw error;
    throw new MalformedOtlp(`the body is not an OTLP ${signal} request: ${error.message}`);
  }
  return { request: toBuffer(writer.finish(true)), rejections: job.rejections };
}

/** Encodes a request that has the shape of OTLP JSON. */
export function encodeRequest(signal: Signal, request: Json): Transcoded {
  return jsonToProtobuf(signal, Buffer.from(JSON.stringify(request)));
}

type Job = {
  reader: JsonReader;
  writer: Writer;
  out: Output;
  request: Message;
  record: Message;
  rejections: string[];
  tally: Tally;
};

function writeMessage(job: Job, message: Message, name: string, depth: number): void {
  const { reader } = job;
  if (depth > MAX_NESTING) throw new MalformedOtlp(`a value is nested more than ${MAX_NESTING} deep`);
  if (reader.peek() !== OPEN_OBJECT) throw invalid(name, 'an object', reader.value());
  for (let more = reader.enter(OPEN_OBJECT); more; more = reader.next(OPEN_OBJECT)) {
    const key = reader.key(message.names);
    const field = message.byName.get(key);
    if (!field) {
      const foreign = message === job.request && /^resource_?(spans|logs|metrics)$/i.test(key);
      if (foreign) throw new MalformedOtlp(`it holds ${key}`);
      reader.value();
    } else if (!reader.takeNull()) (field.repeated ? writeList : writeField)(job, field, key, depth);
  }
}

function writeList(job: Job, field: Field, name: string, depth: number): void {
  const { reader } = job;
  if (reader.peek() !== OPEN_ARRAY) throw invalid(name, 'an array', reader.value());
  for (let more = reader.enter(OPEN_ARRAY); more; more = reader.next(OPEN_ARRAY)) {
    if (field.type === job.record) writeRecord(job, field, name);
    else if (reader.takeNull()) job.writer.uint32(tag(field.number, DELIMITED)).uint32(0);
    else writeField(job, field, name, depth);
  }
}

/** A bad record is wound back, so that it is left out alone. */
function writeRecord(job: Job, field: Field, name: string): void {
  job.tally.record();
  const { reader, writer } = job;
  const [read, written, open] = [reader.pos, writer.pos, writer.states?.length ?? 0];
  try {
    writeField(job, field, name, 0);
  } catch (error) {
    if (!(error instanceof MalformedOtlp)) throw error;
    job.rejections.push(error.message);
    while ((writer.states?.length ?? 0) > open) writer.reset();
    writer.pos = written;
    reader.pos = read;
    reader.value();
  }
}

function writeField(job: Job, field: Field, name: string, depth: number): void {
  const { reader, writer } = job;
  const { type, nested } = field;
  if (type === 'string' && reader.peek() === QUOTE) {
    writer.uint32(tag(field.number, DELIMITED)).fork();
    writer.pos = reader.copyString(job.out, writer.pos);
    writer.ldelim();
  } else if (nested) {
    writer.uint32(tag(field.number, DELIMITED)).fork();
    writeMessage(job, nested, name, nested === ANY_VALUE ? depth + 1 : depth);
    writer.ldelim();
  } else {
    const value = reader.value();
    // JavaScript's exporter calls any whole number an integer, even 1e30, and Genkit's any number at all.
    writeScalar(writer, type === 'int64' && isNoInt64(value) ? DOUBLE_VALUE : field, name, value);
  }
}

function writeScalar(writer: Writer, field: Field, name: string, value: Json): void {
  const { type } = field;
  writer.uint32(tag(field.number, field.wireType));
  if (type === 'string') writer.string(asString(name, value));
  else if (type === 'id') writer.bytes(asId(asString(name, value)));
  else if (type === 'bytes') writer.bytes(Buffer.from(asString(name, value), 'base64'));
  else if (type === 'bool') writer.bool(asBoolean(name, value));
  else if (type === 'double') writer.double(asDouble(name, value));
  else if (type === 'int64') writer.int64(asLong(name, value, -(2n ** 63n)));
  else if (type === 'fixed64') writer.fixed64(asLong(name, value, 0n));
  else if (type === 'fixed32') writer.fixed32(asLong(name, value, 0n).low);
  else if (Array.isArray(type) && typeof value === 'string') writer.uint32(Math.max(0, type.indexOf(value)));
  else writer.uint32(asLong(name, value, 0n).low);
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

function asLong(name: string, value: Json, least: bigint): Long {
  if (typeof value === 'number' && value >>> 0 === value) return { low: value, high: 0, unsigned: false };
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
