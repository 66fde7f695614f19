import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { contextOverlap } from '../../evaluator/metrics/grounding/context-overlap.ts';
import { scoreCase } from '../../evaluator/metrics/score-case.ts';
import { agreementOf, readLabelled } from './labels.ts';

/** `FOLDER`: prints how well `context_overlap` agrees with human judgements of faithfulness, for each QAGS file there. */
export async function benchContextOverlap([folder]: string[]): Promise<void> {
  const files = folder ? readdirSync(folder).filter((name) => name.endsWith('.jsonl')) : [];
  if (!folder || files.length === 0) throw new Error('Name a folder that holds the .jsonl files of the QAGS labels.');
  const results = [];
  for (const file of files) {
    const labelled = readLabelled(join(folder, file));
    for (const [parity, half] of ['tuning', 'held out'].entries()) {
      const cases = labelled.filter((_, index) => index % 2 === parity);
      results.push({ file, half, ...(await agreementOf(cases, (evalCase) => scoreCase(contextOverlap, evalCase))) });
    }
  }
  console.table(results);
}
