import { expect, test } from 'vitest';
import { valueFor } from '../../../testing/scoring.ts';
import { deepEqual, exactMatch } from './equality.ts';

const image = (data) => ({ role: 'model', parts: [{ inline_data: { mime_type: 'image/png', data } }] });

test.each([
  ['Paris\n', 'Paris', 1],
  ['paris', 'Paris', 0],
  ['cafe\u0301', 'café', 1],
  ['42', 42, 1],
  ['', '', 1],
  ['{"b": 2, "a": 1}', { a: 1, b: 2 }, 1],
  [{ a: 1, b: 2 }, { b: 2, a: 1 }, 1],
  [image('AA=='), image('BB=='), 0],
  ['Paris', undefined, 'skipped'],
])('exact_match of %j and %j is %s', (response, reference, expected) => {
  expect(valueFor(exactMatch, { response, reference })).toBe(expected);
});

test.each([
  [{ response: { a: 1, b: [2] }, reference: { b: [2], a: 1 } }, 1],
  [{ response: '{"a": 1.0}', reference: { a: 1 } }, 1],
  [{ response: 'the answer', output: { answer: 'the answer' }, reference: { answer: 'the answer' } }, 1],
  [{ response: false, reference: false }, 1],
  [{ response: [1, 2], reference: [2, 1] }, 0],
  [{ response: '5', reference: 5 }, 0],
  [{ response: '{"__proto__": 1}', reference: {} }, 0],
  [{ response: image('AA=='), reference: image('BB==') }, 0],
])('deep_equal of %j is %d', (fields, expected) => {
  expect(valueFor(deepEqual, fields)).toBe(expected);
});
