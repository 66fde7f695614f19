import { textOf } from '../../../model/content.ts';
import type { Metric } from '../../../model/metric.ts';
import { cutText } from '../../../model/text.ts';
import { skip } from '../verdicts.ts';
import { claimsIn } from './claims.ts';
import { EVIDENCE_FIELDS, evidenceOf } from './evidence.ts';
import { inOtherLanguage } from './language.ts';
import { numberChecker } from './numbers.ts';
import { wordKeys } from './word-keys.ts';
import { supportIn } from './wording.ts';

// Chosen on the even rows of the QAGS labels; bench/quality/context-overlap.ts reports on the odd ones.
const PHRASE_WEIGHT = 0.4;
/** High, since phrases tell a faithful copy from a spliced one, but say little about a paraphrase. */
const PHRASE_POWER = 5;
const UNKNOWN_NUMBER_FACTOR = 0.5;

/** A paraphrase reaches it with a third of its wording in the context. */
const PASS_MARK = 0.2;

export const contextOverlap: Metric = {
  name: 'context_overlap',
  description: 'How much of the wording of the response is found in its context. A lexical hint of faithfulness.',
  requires: ['response'],
  reads: ['prompt', ...EVIDENCE_FIELDS],
  range: [0, 1],
  passMark: PASS_MARK,
  score(evalCase) {
    const evidence = evidenceOf(evalCase);
    if ('status' in evidence) return evidence;
    const response = textOf(evalCase.response);
    const claims = claimsIn(response);
    const length = claims.reduce((sum, { words }) => sum + words.length, 0);
    if (length < 3 && !claims.some(({ text }) => /\d/.test(text))) {
      return skip('The response states too little to compare, as with a greeting or a question.');
    }

    // Tools return data rather than sentences, so a fair answer takes much of its wording from the question.
    const fromTools = evidence.source === 'tool_results';
    const withPrompt = [...evidence.texts, textOf(evalCase.prompt)];
    const support = supportIn(
      (fromTools ? withPrompt : evidence.texts).map(wordKeys),
      claims.map(({ words }) => words),
    );
    const unknownNumbersOf = numberChecker(withPrompt);
    let [sum, wordSum] = [0, 0];
    let weakest = { text: '', loss: -1 };
    const unknownNumbers = new Set<string>();
    claims.forEach(({ text, words: { length: size } }, index) => {
      const { words = 0, phrases = 0 } = support[index] ?? {};
      const numbers = unknownNumbersOf(text);
      for (const number of numbers) unknownNumbers.add(number);
      const wording = words * (1 - PHRASE_WEIGHT * (1 - phrases ** PHRASE_POWER));
      const value = numbers.length > 0 ? wording * UNKNOWN_NUMBER_FACTOR : wording;
      sum += value * size;
      wordSum += words * size;
      if ((1 - value) * size > weakest.loss) weakest = { text, loss: (1 - value) * size };
    });

    const value = sum / length;
    const notes = [evidence.note];
    // Names and numbers alone can lift a translation a little over the mark.
    if (value < 1.5 * PASS_MARK && inOtherLanguage(response, evidence.texts, fromTools ? 'English' : undefined)) {
      return skip('The response is in another language than its context, so their words cannot be compared.');
    }
    if (value < PASS_MARK) {
      notes.push(`${Math.round((100 * wordSum) / length)}% of the wording is in the context.`);
      notes.push(`Least supported: "${cutText(weakest.text, 100)}"`);
    }
    if (unknownNumbers.size > 0)
      notes.push(`Numbers not in the context: ${cutText([...unknownNumbers].join('; '), 60)}`);
    return { value, explanation: notes.join(' ').trim() };
  },
};
