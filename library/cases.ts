import { fileURLToPath } from 'node:url';
import { casesOf, readDataset, readRows } from '../evaluator/datasets/read.ts';
import { UserError } from '../model/errors.ts';
import type { EvalCase } from '../model/eval-case.ts';
import type { Dataset } from './options.ts';

export type Cases = AsyncIterable<EvalCase> | EvalCase[];

/** A file or a stream is read as the run goes. */
export function casesIn(dataset: Dataset, signal: AbortSignal | undefined): Cases {
  if (dataset instanceof URL)
    return casesIn(dataset.protocol === 'file:' ? fileURLToPath(dataset) : dataset.href, signal);
  if (typeof dataset === 'string') return readDataset(dataset, { signal });
  if (typeof dataset !== 'object' || dataset === null)
    throw new UserError('dataset must be rows, a path or an address.');
  return Symbol.asyncIterator in dataset ? readRows(dataset) : casesOf(dataset);
}

export async function allOf(cases: Cases): Promise<EvalCase[]> {
  const all: EvalCase[] = [];
  for await (const evalCase of cases) all.push(evalCase);
  return all;
}
