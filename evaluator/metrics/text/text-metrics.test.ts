import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { valueFor } from '../../../testing/scoring.ts';
import { bleu } from './bleu.ts';
import { subsequenceLength, unionSubsequenceLength } from './common-subsequence.ts';
import { porterStem } from './porter-stem.ts';
import { rouge } from './rouge.ts';

// Scored by sacrebleu 2.6.0 and rouge-score 0.1.2.
const goldens = readFileSync(new URL('../../../testing/fixtures/text-metrics.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const METRICS = { bleu };
for (const [name, type] of Object.entries({ rouge1: 1, rouge2: 2, rougeL: 'l', rougeLsum: 'l_sum' })) {
  METRICS[name] = rouge({ type });
  METRICS[`${name}_stemmed`] = rouge({ type, stem: true });
}

test.each(Object.keys(METRICS))('%s matches the reference libraries within 1e-6', (name) => {
  expect(goldens).toHaveLength(120);
  for (const { response, reference, ...expected } of goldens) {
    expect(valueFor(METRICS[name], { response, reference }), response).toBeCloseTo(expected[name], 6);
  }
});

test.each([
  ['rouge1', 'שלום עולם יפה מאוד', 'שלום עולם יפה מאוד', 1],
  ['rouge1', 'niño pequeño', 'niña pequeña', 0],
  ['rouge1', 'Да 5', 'Нет 5', 0.5],
  ['rouge1', 'CAFE\u0301', 'café', 1],
  ['rouge1', 'किताब', 'कातिब', 0],
  ['rouge1', '𠮷野家 ❤️', '野家', 0.8],
  ['rouge2', '我喜欢猫', '我喜欢狗', 2 / 3],
  ['rougeL', 'ฉันรักแมว', 'ฉันรักหมา', 5 / 7],
  ['rouge1_stemmed', 'cafés', 'café', 0],
  ['bleu', 'Paris', 'Paris', 1],
  ['bleu', 'It is Paris', 'It is Paris , France', 0.513417119],
  ['bleu', '我很喜欢猫。', '我很喜欢狗。', ((5 / 6) * (3 / 5) * (2 / 4) * (1 / 3)) ** 0.25],
  ['bleu', '', 'Paris', 0],
])('%s of %j against %j is %f', (name, response, reference, expected) => {
  expect(valueFor(METRICS[name], { response, reference })).toBeCloseTo(expected, 6);
});

test('stems as NLTK does', () => {
  const words = 'dying skies ties cried agreed hopping filing relational generalization geology adoption controll owed';
  const stems = 'die sky tie cri agre hop file relat gener geolog adopt control owe';
  expect(words.split(' ').map(porterStem)).toEqual(stems.split(' '));
});

test('the bit-parallel subsequence is that of the plain table', () => {
  const tokens = fc.array(fc.nat(5), { maxLength: 150, size: 'max' });
  const property = fc.property(tokens, tokens, (a, b) => {
    let row = Array(b.length + 1).fill(0);
    for (const token of a) {
      const next = [0];
      for (const [j, other] of b.entries()) next.push(token === other ? row[j] + 1 : Math.max(next[j], row[j + 1]));
      row = next;
    }
    expect([subsequenceLength(a, b, 6), unionSubsequenceLength([a], [b], 6)]).toEqual([row.at(-1), row.at(-1)]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('long texts are scored, and those too long to align are refused', () => {
  const pair = (count) => {
    const text = Array.from({ length: count }, (_, i) => `w${i}${i % 20 ? ' ' : '\n'}`).join('');
    return { response: text, reference: text };
  };
  const scores = (fields) => ['bleu', 'rouge2', 'rougeL', 'rougeLsum'].map((name) => valueFor(METRICS[name], fields));
  expect(scores(pair(10_000))).toEqual([1, 1, 1, 1]);
  expect(scores(pair(120_000))).toEqual([1, 1, 'failed', 'failed']);
}, 30_000);
