import { textOf } from '../../../model/content.ts';
import { IdTable } from '../../../model/id-table.ts';
import type { Metric } from '../../../model/metric.ts';
import { sharedNGrams } from './n-grams.ts';
import { tokenizer } from './tokenizer.ts';

const ORDERS = 4;

/** sacreBLEU's sentence score with its `13a` tokens, exponential smoothing and effective order, from 0 to 1. */
export const bleu: Metric = {
  name: 'bleu',
  description: 'BLEU: the precision of runs of one to four tokens against the reference.',
  requires: ['response', 'reference'],
  range: [0, 1],
  score(evalCase) {
    const [responseText, referenceText] = [prepare(textOf(evalCase.response)), prepare(textOf(evalCase.reference))];
    const vocabulary = reusedTable.clear(responseText.length >> 2);
    const response = tokensOf(responseText, vocabulary);
    const reference = tokensOf(referenceText, vocabulary);
    // A short answer is judged on the orders that it is long enough to have.
    const orders = Math.min(ORDERS, response.length);
    if (orders === 0) return 0;
    const shared = sharedNGrams(response, reference, vocabulary.size, orders);
    if (shared[0] === 0) return 0;
    let [product, smoothing] = [1, 1];
    shared.forEach((count, order) => {
      if (count === 0) smoothing /= 2;
      product *= (count || smoothing) / (response.length - order);
    });
    return Math.exp(Math.min(0, 1 - reference.length / response.length)) * product ** (1 / orders);
  },
};

const reusedTable = new IdTable();
const tokensOf = tokenizer({
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as white space.
  gap: /[\p{White_Space}\x1c-\x1f]/u,
  alone: /[!-&(-+/:-@[-`{-~\u3001-\u303f\uff01-\uff0f\uff1a-\uff20]/,
  depends: { on: /[.,-]/, standsAlone },
});

/** A hyphen is split off after a digit. A stop or comma is split off unless it is inside a number. */
function standsAlone(text: string, index: number): boolean {
  if (text[index] === '-') return isDigit(text, index - 1);
  if (!isDigit(text, index + 1)) return true;
  // 13a takes these marks in pairs, so the last of a run stays with a digit if it is left over.
  let start = index;
  while (text[start - 1] === '.' || text[start - 1] === ',') start--;
  return (index - start) % 2 === (isDigit(text, start - 1) ? 1 : 0);
}

function isDigit(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code >= 0x30 && code <= 0x39;
}

function prepare(text: string): string {
  if (!/[\u0300-\uffff<&\n]/.test(text)) return text;
  const joined = text.normalize().trimEnd().replaceAll('<skipped>', '').replaceAll('-\n', '');
  return joined.replaceAll('&quot;', '"').replaceAll('&amp;', '&').replaceAll('&lt;', '<').replaceAll('&gt;', '>');
}
