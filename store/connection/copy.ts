import { type Compilable, CompiledQuery } from 'kysely';
import type { Connection, Submittable } from 'pg';
import type { Sql } from '../schema.ts';

type Scalar = keyof typeof SCALARS;
export type ColumnTypes<Row> = { [Column in keyof Row]?: Scalar | `${keyof typeof ELEMENT_OIDS}[]` };

/** Rows for one table, in the binary format of `COPY`. */
export type Copy = { statement: string; data: Buffer };

export function copyOf<Row>(table: string, types: ColumnTypes<Row>, rows: Row[], sizeHint = rows.length * 512): Copy {
  const columns = Object.entries(types) as [keyof Row & string, string][];
  const writers = columns.map(([name, type]) => [name, writerOf(type)] as const);
  const out = new Output(sizeHint + 64);
  out.bytes(HEADER);
  for (const row of rows) {
    out.int16(columns.length);
    for (const [name, write] of writers) writeField(out, write, row[name]);
  }
  out.int16(-1);
  const statement = `copy ${table} (${columns.map(([name]) => name)}) from stdin (format binary)`;
  return { statement, data: out.buffer.subarray(0, out.length) };
}

/** Runs the statements in one round trip. Outside a transaction they commit together. */
export async function runCopies(db: Sql, statements: (Copy | string)[]): Promise<void> {
  const texts = statements.map((item) => (typeof item === 'string' ? item : item.statement));
  // After an error outside an explicit transaction, PgBouncer lends the connection on while data is still going into it.
  const text = (db.isTransaction ? texts : ['begin', ...texts, 'commit']).join(';');
  const data = statements.flatMap((item) => (typeof item === 'string' ? [] : [item.data]));
  await db.executeQuery(CompiledQuery.raw(text, [new CopyRequest(text, data)]));
}

/** Runs a query that has no parameters, and gives each field as its bytes. Large values come far faster than as hex. */
export async function copyRowsOf(db: Sql, query: Compilable): Promise<Buffer[][]> {
  const text = `copy (${query.compile().sql}) to stdout (format binary)`;
  const request = new CopyRequest(text, []);
  await db.executeQuery(CompiledQuery.raw(text, [request]));
  // Each message is one row. The first also has the header, and the last is the end mark.
  return request.received.slice(0, -1).map((message, i) => {
    const fields: Buffer[] = [];
    for (let at = (i === 0 ? HEADER.length : 0) + 2; at < message.length; ) {
      const end = at + 4 + Math.max(0, message.readInt32BE(at));
      fields.push(message.subarray(at + 4, end));
      at = end;
    }
    return fields;
  });
}

export function readTimestamp(field: Buffer): Date {
  return new Date(Number(field.readBigInt64BE() / 1000n) + POSTGRES_EPOCH_MS);
}

/**
 * Sends a query with all its `COPY` data at once, without waiting for the server to ask. That saves round trips, and
 * the embedded database cannot wait for more input in the middle of a statement.
 */
export class CopyRequest implements Submittable {
  /** Set by whoever submits this. `pg` wraps it to apply its time-out. */
  callback: (error?: Error) => void = () => {};
  readonly received: Buffer[] = [];
  readonly #text: string;
  readonly #data: Buffer[];

  constructor(text: string, data: Buffer[]) {
    this.#text = text;
    this.#data = data;
  }

  submit({ stream }: Connection): void {
    const send = (type: string, body: Buffer): void => {
      const head = Buffer.alloc(5, type);
      head.writeInt32BE(body.length + 4, 1);
      stream.write(head);
      stream.write(body);
    };
    stream.cork();
    send('Q', Buffer.from(`${this.#text}\0`));
    for (const data of this.#data) {
      // Postgres holds each message whole in memory.
      for (let at = 0; at < data.length; at += 2 ** 18) send('d', data.subarray(at, at + 2 ** 18));
      send('c', Buffer.alloc(0));
    }
    stream.uncork();
  }

  handleError(error: Error): void {
    this.callback(error);
  }
  handleReadyForQuery(): void {
    this.callback();
  }
  handleCopyData({ chunk }: { chunk: Buffer }): void {
    // The parser writes over its buffer.
    this.received.push(Buffer.from(chunk));
  }
  handleCopyInResponse(): void {}
  handleCommandComplete(): void {}
  handleRowDescription(): void {}
  handleDataRow(): void {}
}

const HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0);
const ELEMENT_OIDS = { int2: 21, text: 25, float8: 701, uuid: 2950 };

class Output {
  buffer: Buffer;
  length = 0;

  constructor(size: number) {
    this.buffer = Buffer.allocUnsafe(size);
  }

  /** Makes room for `size` more bytes, and gives the buffer to write them to. */
  room(size: number): Buffer {
    if (this.length + size > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, this.length + size));
      this.buffer.copy(larger, 0, 0, this.length);
      this.buffer = larger;
    }
    return this.buffer;
  }
  int16(value: number): void {
    this.length = this.room(2).writeInt16BE(value, this.length);
  }
  int32(value: number): void {
    this.length = this.room(4).writeInt32BE(value, this.length);
  }
  text(value: string, encoding: BufferEncoding = 'utf8'): void {
    const written = this.room(value.length * 3).write(value, this.length, encoding);
    this.length += written;
  }
  bytes(value: Buffer): void {
    const written = value.copy(this.room(value.length), this.length);
    this.length += written;
  }
}

type Write<T> = (out: Output, value: T) => void;

const SCALARS = {
  bool: (out, value: boolean) => out.text(value ? '\x01' : '\0'),
  int2: (out, value: number) => out.int16(value),
  int4: (out, value: number) => out.int32(value),
  float8: (out, value: number) => {
    out.length = out.room(8).writeDoubleBE(value, out.length);
  },
  timestamptz: (out, value: Date) => {
    out.length = out.room(8).writeBigInt64BE(BigInt(value.getTime() - POSTGRES_EPOCH_MS) * 1000n, out.length);
  },
  uuid: (out, value: string) => out.text(value, 'hex'),
  text: (out, value: string) => out.text(value),
  bytea: (out, value: Buffer) => out.bytes(value),
  json: (out, value: unknown) => out.text(JSON.stringify(value)),
  jsonb: (out, value: unknown) => out.text(`\x01${JSON.stringify(value)}`),
  tsvector: (out, spaced: string) => {
    const words = spaced ? spaced.split(' ') : [];
    out.int32(words.length);
    // Each word ends with a NUL, and a 16-bit count of no positions.
    if (words.length > 0) out.text(`${words.join('\0\0\0')}\0\0\0`);
  },
} satisfies Record<string, Write<never>>;

function writerOf(type: string): Write<unknown> {
  if (!type.endsWith('[]')) return SCALARS[type as Scalar] as Write<unknown>;
  const element = type.slice(0, -2) as keyof typeof ELEMENT_OIDS;
  const write = SCALARS[element] as Write<unknown>;
  return (out, value) => {
    const items = value as unknown[];
    // Dimensions, a flag for nulls, the element type, the length and the first index.
    for (const number of [1, 0, ELEMENT_OIDS[element], items.length, 1]) out.int32(number);
    for (const item of items) writeField(out, write, item);
  };
}

function writeField(out: Output, write: Write<unknown>, value: unknown): void {
  out.int32(-1);
  if (value === null) return;
  const start = out.length;
  write(out, value);
  out.buffer.writeInt32BE(out.length - start, start - 4);
}
