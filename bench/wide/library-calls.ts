import { join } from 'node:path';
import { evaluate, readDataset, runInference, writeDataset, writeOutput } from '../../index.ts';
import { type Times, timeReads } from './growth.ts';
import type { Stock } from './stock.ts';

export async function timeLibrary({ file, folder }: Stock): Promise<Times['ms']> {
  const metrics = ['bleu', 'rouge_l'];
  const result = await evaluate({ dataset: file, metrics });
  return timeReads({
    '`evaluate()`': () => evaluate({ dataset: file, metrics }),
    '`evaluate()` of two candidates': () => evaluate({ candidates: { old: file, new: file }, metrics }),
    '`runInference()`': () => runInference({ dataset: file, target: async (prompt: string) => prompt }),
    '`writeHtml()`': () => result.writeHtml(join(folder, 'report.html')),
    '`readDataset()` into `writeDataset()`': () =>
      writeOutput(join(folder, 'copy.jsonl'), writeDataset(readDataset(file), 'genkit')),
  });
}
