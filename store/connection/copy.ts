import { type Compilable, CompiledQuery } from 'kysely';
import type { Connection, Submittable } from 'pg';
import type { Sql } from '../schema.ts';
import { type Copy, Output, rowsIn } from './copy-format.ts';

/** Runs the statements in one round trip. Outside a transaction they commit together. */
export async function runCopies(db: Sql, statements: (Copy | string)[]): Promise<void> {
  const texts = statements.map((item) => (typeof item === 'string' ? item : item.statement));
  // After an error outside an explicit transaction, PgBouncer lends the connection on while data is still going into it.
  const text = (db.isTransaction ? texts : ['begin', ...texts, 'commit']).join(';');
  const data = statements.flatMap((item) => (typeof item === 'string' ? [] : [item.data]));
  await db.executeQuery(CompiledQuery.raw(text, [new CopyRequest(text, data)]));
}

/**
 * Runs a query that has no parameters, and gives each field as its bytes, which come far faster than text. They lie in
 * `into`, and last until it is used again.
 */
export async function copyRowsOf(db: Sql, query: Compilable, into = new Output(0)): Promise<Buffer[][]> {
  const text = `copy (${query.compile().sql}) to stdout (format binary)`;
  into.length = 0;
  await db.executeQuery(CompiledQuery.raw(text, [new CopyRequest(text, [], into)]));
  return rowsIn(into.buffer);
}

/**
 * Sends a query with all its `COPY` data at once, without waiting for the server to ask. That saves round trips, and
 * the embedded database cannot wait for more input in the middle of a statement.
 */
export class CopyRequest implements Submittable {
  /** Set by whoever submits this. `pg` wraps it to apply its time-out. */
  callback: (error?: Error) => void = () => {};
  readonly #text: string;
  readonly #data: Buffer[][];
  readonly #received: Output | undefined;

  constructor(text: string, data: Buffer[][], received?: Output) {
    this.#received = received;
    this.#text = text;
    this.#data = data;
  }

  submit({ stream }: Connection): void {
    const send = (type: string, body: Buffer[]): void => {
      const head = Buffer.alloc(5, type);
      head.writeInt32BE(
        body.reduce((size, piece) => size + piece.length, 4),
        1,
      );
      for (const piece of [head, ...body]) stream.write(piece);
    };
    stream.cork();
    send('Q', [Buffer.from(`${this.#text}\0`)]);
    for (const data of this.#data) {
      for (const message of inMessages(data)) send('d', message);
      send('c', []);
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
    this.#received?.bytes(chunk);
  }
  handleCopyInResponse(): void {}
  handleCommandComplete(): void {}
  handleRowDescription(): void {}
  handleDataRow(): void {}
}

/** Postgres holds each message whole in memory. */
const MESSAGE_BYTES = 2 ** 18;

function* inMessages(pieces: Buffer[]): Generator<Buffer[]> {
  let message: Buffer[] = [];
  let room = MESSAGE_BYTES;
  for (let rest of pieces) {
    for (; rest.length > room; room = MESSAGE_BYTES) {
      yield [...message, rest.subarray(0, room)];
      [message, rest] = [[], rest.subarray(room)];
    }
    message.push(rest);
    room -= rest.length;
  }
  yield message;
}
