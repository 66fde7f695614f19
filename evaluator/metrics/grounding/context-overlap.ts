import { textOf } from '../../../model/content.ts';
import type { Metric } from '../../../model/metric.ts';
import { skip } from '../verdicts.ts';
import { EVIDENCE_FIELDS, evidenceOf } from './evidence.ts';

export const contextOverlap: Metric = {
  name: 'context_overlap',
  description: 'How much of the wording of the response is found in its context. A lexical hint of faithfulness.',
  requires: ['response'],
  reads: EVIDENCE_FIELDS,
  range: [0, 1],
  passMark: 0.3,
  score(evalCase) {
    const evidence = evidenceOf(evalCase);
    if ('status' in evidence) return evidence;
    const said = wordsOf(textOf(evalCase.response));
    if (said.length < 3) return skip('The response is too short to compare.');
    const known = new Set(evidence.texts.flatMap(wordsOf));
    return { value: said.filter((word) => known.has(word)).length / said.length, explanation: evidence.note };
  },
};

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}
