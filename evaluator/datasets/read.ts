import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { isObject, type Json } from '../../model/json.ts';
import { fileRows } from './files/file.ts';
import { rowsWrappedIn } from './files/wrapped-rows.ts';
import { faultAt, type Origin, type Row, type Rows, rowOf } from './row.ts';
import { BatchJoin } from './rows/batch-join.ts';
import { caseOf } from './rows/case.ts';
import { idGiver } from './rows/ids.ts';
import { sourceRows } from './sources.ts';

export type ReadOptions = {
  /** Except in CSV, every row with no `input` key is a flow's argument, even if it has keys such as `prompt`. */
  bareInputs?: boolean;
  signal?: AbortSignal;
};

/** A file that a user sent. Its name is used only in messages and for its extension. */
export type Upload = { name?: string; bytes: Uint8Array | AsyncIterable<Uint8Array> };

/**
 * Streams the cases of paths, `-` (standard input) and `https://`, `gs://` or `bq://` addresses, as one dataset with
 * distinct ids. A fault is a `UserError` that names the row. Never pass a source that came over the network.
 *
 *     for await (const evalCase of readDataset(['batch-input.jsonl', 'batch-output.jsonl'])) console.log(evalCase.id);
 */
export function readDataset(sources: string | string[], options: ReadOptions = {}): AsyncIterable<EvalCase> {
  return casesIn(
    [sources].flat().map((source) => sourceRows(source, options.signal)),
    options,
  );
}

/** Like `readDataset`, for bytes. It opens no file and no connection, whatever the name or the content says. */
export function readUpload(uploads: Upload | Upload[], options: ReadOptions = {}): AsyncIterable<EvalCase> {
  async function* chunks({ bytes }: Upload): AsyncIterable<Uint8Array> {
    yield* bytes instanceof Uint8Array ? [bytes] : bytes;
  }
  return casesIn(
    [uploads].flat().map((upload) => fileRows({ name: upload.name ?? 'The upload', bytes: chunks(upload) })),
    options,
  );
}

/** The cases of rows in memory: a list of them in any shape, Genkit's `{ samples }`, or one row. */
export function casesOf(rows: unknown, options: ReadOptions = {}): EvalCase[] {
  const origin: Origin = { name: 'The dataset', unit: 'row' };
  const values = Array.isArray(rows) ? rows : (rowsWrappedIn(rowOf(rows, origin, 1).value) ?? [rows]);
  const read = caseReader(options);
  return [...read(Array.from(values, (value, index) => rowOf(value, origin, index + 1))), ...read()];
}

/** Like `casesOf`, for rows that come one by one. */
export function readRows(rows: AsyncIterable<unknown>): AsyncIterable<EvalCase> {
  async function* batches(): Rows {
    const origin: Origin = { name: 'The dataset', unit: 'row' };
    let at = 0;
    for await (const value of rows) yield [rowOf(value, origin, ++at)];
  }
  return casesIn([batches()], {});
}

async function* casesIn(sources: Rows[], options: ReadOptions): AsyncIterable<EvalCase> {
  const read = caseReader(options);
  for (const source of sources) {
    for await (const rows of source) {
      options.signal?.throwIfAborted();
      for (const evalCase of read(rows)) yield evalCase;
    }
  }
  for (const evalCase of read()) yield evalCase;
}

/** Gives a function that takes each batch of a dataset's rows, and then nothing to mark the end. */
function caseReader({ bareInputs }: ReadOptions): (rows?: Row[]) => Iterable<EvalCase> {
  const join = new BatchJoin();
  const idOf = idGiver();
  const wrapped = (value: Json): Json => (isObject(value) && 'input' in value ? value : { input: value });
  function read(row: Row): EvalCase {
    try {
      const evalCase = caseOf(bareInputs && !row.origin.isCsv ? wrapped(row.value) : row.value);
      evalCase.id = idOf(evalCase);
      return evalCase;
    } catch (error) {
      throw error instanceof UserError ? faultAt(row, error.message) : error;
    }
  }
  return function* (rows) {
    for (const row of rows ?? []) if (bareInputs || !join.holds(row)) yield read(row);
    for (const row of join.release(rows === undefined)) yield read(row);
  };
}
