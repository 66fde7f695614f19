import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searchWords } from './search.ts';

test.each([
  ['The cat, THE hat; the_end 42', 'the cat hat end 42'],
  ['Café — CAFE ΟΔΟΣ', 'cafe οδοσ'],
  ['order№7 東京都', 'orderno7 東京 京都 都'],
  [' \0 !? ', ''],
  ['x'.repeat(100), 'x'.repeat(64)],
  [`x${'я'.repeat(50)}`, `x${'я'.repeat(31)}`],
])('the words of %j are %j', (text, words) => expect(searchWords(text)).toBe(words));

test('every distinct word is kept once, in order', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab1яж'), minLength: 1, maxLength: 6 });
  const property = fc.property(fc.array(word, { maxLength: 3000, size: 'max' }), (words) => {
    expect(searchWords(words.join(', '))).toBe([...new Set(words)].join(' '));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a huge text gives its first words, as many as Postgres takes', () => {
  const all = Array.from({ length: 300_000 }, (_, at) => `w${at}`);
  const words = searchWords(all.join(' ')).split(' ');
  expect(words.length).toBeGreaterThan(80_000);
  expect(words).toEqual(all.slice(0, words.length));
  expect(words.reduce((bytes, word) => bytes + word.length + 4, 0)).toBeLessThan(2 ** 20);
});
