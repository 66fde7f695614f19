import { buffer } from 'node:stream/consumers';
import { readUpload } from '../evaluator/datasets/read.ts';
import { writeDataset } from '../evaluator/datasets/write.ts';
import { textOf } from '../model/content.ts';
import type { EvalCase } from '../model/eval-case.ts';

export const DATASET_FIXTURES = `${import.meta.dirname}/fixtures/datasets`;

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

export function casesInFile(content: string | Uint8Array, name = 'data'): Promise<EvalCase[]> {
  return collect(readUpload({ name, bytes: Buffer.from(content) }));
}

export function fileOf(cases: EvalCase[], format: string): Promise<Buffer> {
  return buffer(writeDataset(cases, format));
}

export function linesOf(...rows: unknown[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

/** The prompt, response and reference as text, with null for what is absent. */
export function wordsOf({ prompt, response, reference }: EvalCase): (string | null)[] {
  return [prompt, response, reference].map((content) => (content ? textOf(content) : null));
}
