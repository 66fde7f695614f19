import { extname } from 'node:path';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { csv } from './formats/csv.ts';
import { flatRow } from './formats/flat-row.ts';
import { type DatasetFormat, jsonLines } from './formats/format.ts';
import { gemini } from './formats/gemini.ts';
import { genkit } from './formats/genkit.ts';
import { openai } from './formats/openai.ts';
import { parquet } from './formats/parquet.ts';

/** The first format with an extension is the one that the extension implies. */
export const DATASET_FORMATS: readonly DatasetFormat[] = [
  jsonLines('cases', (evalCase) => evalCase),
  genkit,
  jsonLines('vertex', flatRow),
  gemini,
  openai,
  csv,
  parquet,
];

const BATCH_CASES = 250;

export function formatNamed(name: string): DatasetFormat {
  const format = DATASET_FORMATS.find((candidate) => candidate.name === name.toLowerCase());
  if (format) return format;
  const names = DATASET_FORMATS.map((known) => known.name).join(', ');
  throw new UserError(`There is no dataset format ${JSON.stringify(name)}. The formats are ${names}.`);
}

/** The name of the format that a file's extension implies, if any. */
export function formatOfPath(path: string | undefined): string | undefined {
  return DATASET_FORMATS.find(({ extension }) => extension === extname(path ?? '').toLowerCase())?.name;
}

/** Streams cases as the chunks of a file. An unknown format throws at once. */
export function writeDataset(
  cases: AsyncIterable<EvalCase> | Iterable<EvalCase>,
  format: string,
): AsyncIterable<Uint8Array | string> {
  return formatNamed(format).write(inBatches(cases));
}

async function* inBatches(cases: AsyncIterable<EvalCase> | Iterable<EvalCase>): AsyncIterable<EvalCase[]> {
  let batch: EvalCase[] = [];
  for await (const evalCase of cases) {
    if (batch.push(evalCase) < BATCH_CASES) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
