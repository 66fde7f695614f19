import type { EvalCase } from '../../../model/eval-case.ts';

export type DatasetFormat = {
  name: string;
  /** With its dot. */
  extension: string;
  mediaType: string;
  write(batches: AsyncIterable<EvalCase[]>): AsyncIterable<Uint8Array | string>;
};

/** A format that writes one line of JSON for each case. */
export function jsonLines(name: string, rowOf: (evalCase: EvalCase) => unknown): DatasetFormat {
  return {
    name,
    extension: '.jsonl',
    mediaType: 'application/x-ndjson',
    async *write(batches) {
      for await (const cases of batches) yield cases.map((evalCase) => `${JSON.stringify(rowOf(evalCase))}\n`).join('');
    },
  };
}
