import { type Content, textOf } from '../../../model/content.ts';
import { type Json, parseJson } from '../../../model/json.ts';
import type { Metric } from '../../../model/metric.ts';
import { canonicalJson } from '../canonical-json.ts';
import { answerValue, valueIn } from '../structured-value.ts';
import { PASS_OR_FAIL } from '../verdicts.ts';

export const exactMatch: Metric = {
  name: 'exact_match',
  description: 'The text of the response is that of the reference, apart from white space at its ends.',
  requires: ['response', 'reference'],
  ...PASS_OR_FAIL,
  score({ response, reference }) {
    const [said, wanted] = [wording(response), wording(reference)];
    if (typeof said === 'string' && typeof wanted === 'string') return said === wanted;
    // A structured value has no spelling of its own, so text that spells it in any way matches.
    const [a, b] = [said, wanted].map((side) => (typeof side === 'string' ? (parseJson(side) ?? side) : side));
    return canonicalJson(a) === canonicalJson(b);
  },
};

export const deepEqual: Metric = {
  name: 'deep_equal',
  description: 'The output and the reference are the same JSON value, whatever the order of their keys.',
  requires: ['response', 'reference'],
  reads: ['output'],
  ...PASS_OR_FAIL,
  score: (evalCase) => canonicalJson(answerValue(evalCase)) === canonicalJson(valueIn(evalCase.reference)),
};

function wording(content: Content | null | undefined): Json {
  const hasText = content?.parts.some((part) => 'text' in part && !part.thought && part.text !== '');
  const value = hasText ? textOf(content) : valueIn(content);
  return typeof value === 'string' ? value.trim().normalize() : value;
}
