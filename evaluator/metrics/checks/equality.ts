import { type Content, textOf } from '../../../model/content.ts';
import type { Metric } from '../../../model/metric.ts';
import { canonicalJson } from '../canonical-json.ts';
import { answerValue, valueIn } from '../structured-value.ts';
import { PASS_OR_FAIL } from '../verdicts.ts';

export const exactMatch: Metric = {
  name: 'exact_match',
  description: 'The text of the response is that of the reference, apart from white space at its ends.',
  requires: ['response', 'reference'],
  ...PASS_OR_FAIL,
  score: ({ response, reference }) => wording(response) === wording(reference),
};

export const deepEqual: Metric = {
  name: 'deep_equal',
  description: 'The output and the reference are the same JSON value, whatever the order of their keys.',
  requires: ['response', 'reference'],
  reads: ['output'],
  ...PASS_OR_FAIL,
  score: (evalCase) => canonicalJson(answerValue(evalCase)) === canonicalJson(valueIn(evalCase.reference)),
};

/** Content with no text, such as an image or a tool call, is compared whole: two of them are not both `""`. */
function wording(content: Content | null | undefined): string {
  const text = textOf(content).trim().normalize();
  const hasText = content?.parts.every((part) => 'text' in part) || text !== '';
  return hasText ? text : canonicalJson(content?.parts);
}
