// The binary format of `COPY`.

type Scalar = keyof typeof SCALARS;
export type ColumnTypes<Row> = { [Column in keyof Row]?: Scalar | `${keyof typeof ELEMENT_OIDS}[]` };

/** Rows for one table. */
export type Copy = { statement: string; data: Buffer[] };

const HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0);
const ELEMENT_OIDS = { int2: 21, text: 25, float8: 701, uuid: 2950 };
/** A larger value goes to the socket from where it is. */
const LENT_FROM_BYTES = 2048;
/** A loop copies shorter text faster than a call out of JavaScript. */
const SHORT_TEXT = 32;
const SPACE = 0x20;

export function copyOf<Row>(table: string, types: ColumnTypes<Row>, rows: Row[], sizeHint = rows.length * 512): Copy {
  const names = Object.keys(types) as (keyof Row & string)[];
  const writers = names.map((name) => ({ name, write: writerOf(types[name] as string) }));
  const out = new Output(sizeHint + 64);
  out.bytes(HEADER);
  for (const row of rows) {
    out.int16(names.length);
    for (const { name, write } of writers) writeField(out, write, row[name]);
  }
  out.int16(-1);
  return { statement: `copy ${table} (${names}) from stdin (format binary)`, data: out.pieces() };
}

/** Each field of each row, as its bytes. A null is empty. */
export function rowsIn(data: Buffer): Buffer[][] {
  const rows: Buffer[][] = [];
  for (let at = HEADER.length, count = data.readInt16BE(at); count >= 0; count = data.readInt16BE(at)) {
    const fields: Buffer[] = [];
    for (at += 2; fields.length < count; ) {
      const end = at + 4 + Math.max(0, data.readInt32BE(at));
      fields.push(data.subarray(at + 4, end));
      at = end;
    }
    rows.push(fields);
  }
  return rows;
}

export function readInt8(field: Buffer): number {
  return field.readInt32BE(0) * 2 ** 32 + field.readUInt32BE(4);
}

export function readTimestamp(field: Buffer): Date {
  return new Date(Math.floor(readInt8(field) / 1000) + POSTGRES_EPOCH_MS);
}

/** A buffer that grows as it is written to. */
export class Output {
  buffer: Buffer;
  view: DataView;
  length = 0;
  /** Values that belong at a position of the buffer, and are not copied into it. */
  readonly #lent: { at: number; value: Buffer }[] = [];

  constructor(size: number) {
    this.buffer = Buffer.allocUnsafe(size);
    this.view = viewOf(this.buffer);
  }

  /** Makes room for `size` more bytes, and gives the position at which they start. */
  take(size: number): number {
    const start = this.length;
    if (start + size > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, start + size));
      this.buffer.copy(larger, 0, 0, start);
      this.buffer = larger;
      this.view = viewOf(larger);
    }
    this.length += size;
    return start;
  }
  int16(value: number): void {
    const at = this.take(2);
    this.view.setInt16(at, within(value, 2 ** 15));
  }
  int32(value: number): void {
    const at = this.take(4);
    this.view.setInt32(at, within(value, 2 ** 31));
  }
  text(value: string, encoding: BufferEncoding = 'utf8'): void {
    const at = this.take(value.length * 3);
    let size = 0;
    if (value.length <= SHORT_TEXT && encoding === 'utf8') {
      for (let code = 0; size < value.length; size++) {
        code = value.charCodeAt(size);
        if (code > 0x7f) break;
        this.buffer[at + size] = code;
      }
    }
    this.length = at + (size === value.length ? size : this.buffer.write(value, at, encoding));
  }
  bytes(value: Buffer): void {
    const at = this.take(value.length);
    this.buffer.set(value, at);
  }
  lend(value: Buffer): void {
    this.#lent.push({ at: this.length, value });
  }

  pieces(): Buffer[] {
    const pieces: Buffer[] = [];
    let start = 0;
    for (const { at, value } of this.#lent) {
      pieces.push(this.buffer.subarray(start, at), value);
      start = at;
    }
    return [...pieces, this.buffer.subarray(start, this.length)];
  }
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

// A DataView would wrap the number around.
function within(value: number, limit: number): number {
  if (value >= -limit && value < limit) return value;
  throw new RangeError(`${value} is out of range for its column`);
}

type Write<T> = (out: Output, value: T) => void;

const SCALARS = {
  bool: (out, value: boolean) => {
    const at = out.take(1);
    out.buffer[at] = Number(value);
  },
  int2: (out, value: number) => out.int16(value),
  int4: (out, value: number) => out.int32(value),
  float8: (out, value: number) => {
    const at = out.take(8);
    out.view.setFloat64(at, value);
  },
  timestamptz: (out, value: Date) => {
    const at = out.take(8);
    out.view.setBigInt64(at, BigInt(value.getTime() - POSTGRES_EPOCH_MS) * 1000n);
  },
  uuid: (out, value: string) => out.text(value, 'hex'),
  text: (out, value: string) => out.text(value),
  bytea: (out, value: Buffer) => out.bytes(value),
  json: (out, value: unknown) => out.text(JSON.stringify(value)),
  jsonb: (out, value: unknown) => out.text(`\x01${JSON.stringify(value)}`),
  tsvector: writeWords,
} satisfies Record<string, Write<never>>;

/** From words with a space between each two. */
function writeWords(out: Output, spaced: string): void {
  const bytes = Buffer.from(spaced && `${spaced} `);
  const start = out.take(4 + 2 * bytes.length);
  const { buffer } = out;
  let at = start + 4;
  for (let i = 0; i < bytes.length; i++) {
    const byte = bytes[i] as number;
    if (byte !== SPACE) buffer[at++] = byte;
    else {
      // A word ends with a NUL, and a 16-bit count of no positions.
      buffer[at] = buffer[at + 1] = buffer[at + 2] = 0;
      at += 3;
    }
  }
  out.view.setInt32(start, (at - start - 4 - bytes.length) / 2);
  out.length = at;
}

function writerOf(type: string): Write<unknown> {
  return (type.endsWith('[]') ? ARRAYS[type.slice(0, -2)] : SCALARS[type as Scalar]) as Write<unknown>;
}

const ARRAYS: Record<string, Write<unknown[]>> = Object.fromEntries(
  Object.entries(ELEMENT_OIDS).map(([element, oid]): [string, Write<unknown[]>] => {
    const write = writerOf(element);
    const writeArray: Write<unknown[]> = (out, items) => {
      // Dimensions, a flag for nulls, the element type, the length and the first index.
      const at = out.take(20);
      out.view.setInt32(at, 1);
      out.view.setInt32(at + 4, 0);
      out.view.setInt32(at + 8, oid);
      out.view.setInt32(at + 12, items.length);
      out.view.setInt32(at + 16, 1);
      for (const item of items) writeField(out, write, item);
    };
    return [element, writeArray];
  }),
);

function writeField(out: Output, write: Write<unknown>, value: unknown): void {
  if (value === null) out.int32(-1);
  else if (write === SCALARS.bytea && (value as Buffer).length > LENT_FROM_BYTES) {
    out.int32((value as Buffer).length);
    out.lend(value as Buffer);
  } else {
    const at = out.take(4);
    write(out, value);
    out.view.setInt32(at, out.length - at - 4);
  }
}
