import protobuf from 'protobufjs/minimal.js';
import { DELIMITED } from './schema.ts';

export const { Writer } = protobuf;
export type Writer = protobuf.Writer;

/** Input that is not OTLP. Sending it again cannot help. */
export class MalformedOtlp extends Error {
  constructor(message: string) {
    // One is thrown for each bad record, and collecting stacks would be most of the cost.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export const tag = (number: number, wireType: number): number => number * 8 + wireType;

export function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** A cursor over protobuf that can step into and over fields without copying them. */
export class Cursor extends protobuf.BufferReader {
  declare buf: Buffer;
  readonly view: DataView;

  constructor(bytes: Buffer) {
    super(bytes);
    this.view = viewOf(bytes);
  }

  /** Most tags and lengths are one byte, and V8 inlines only a function as short as this. */
  override uint32(): number {
    const byte = this.buf[this.pos] as number;
    if (byte > 127 || this.pos >= this.len) return super.uint32();
    this.pos++;
    return byte;
  }

  /** Reads a length, and gives the position at which that field ends. */
  fieldEnd(limit: number = this.len): number {
    const end = this.uint32() + this.pos;
    if (end > limit) throw new MalformedOtlp('a field is longer than the message around it');
    return end;
  }

  text(encoding: 'utf8' | 'hex' | 'base64'): string {
    const end = this.fieldEnd();
    // With no encoding named, Node goes straight to UTF-8.
    const text = this.buf.toString(encoding === 'utf8' ? undefined : encoding, this.pos, end);
    this.pos = end;
    return text;
  }

  nanoseconds(): bigint {
    this.pos += 8;
    return this.view.getBigUint64(this.pos - 8, true);
  }

  /** Calls `visit` for each nested field `number` before `end`, with the cursor at the start of its content. */
  each(number: number, end: number, visit: (end: number) => void): void {
    while (this.pos < end) {
      const found = this.uint32();
      if (found === tag(number, DELIMITED)) {
        const fieldEnd = this.fieldEnd(end);
        visit(fieldEnd);
        this.pos = fieldEnd;
      } else this.skipType(found & 7);
    }
    if (this.pos > end) throw new MalformedOtlp('a field is longer than the message around it');
  }
}

/** Gives a buffer of that size, which may hold anything. */
export type Allocate = (size: number) => Buffer;
