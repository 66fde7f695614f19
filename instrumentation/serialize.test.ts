import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_VALUE_LENGTH, serialize } from './serialize.ts';

const recorded = (value) => JSON.parse(serialize(value));

test('JSON is unchanged, on the quick path and the careful one', () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    expect(serialize(value)).toBe(JSON.stringify(value));
    expect(serialize([value, 1n])).toBe(JSON.stringify([value, '1']));
  });
  fc.assert(property, { seed: 1 });
});

test('values that JSON lacks stay readable', () => {
  const shared = { a: 1 };
  const value = {
    big: 2n ** 70n,
    map: new Map([['__proto__', new Set([1])]]),
    date: new Date(0),
    error: new TypeError('no'),
    bytes: Buffer.alloc(3),
    request: new Request('http://localhost', { headers: { authorization: 'key' } }),
    twice: [shared, shared],
    get broken() {
      throw new Error('no');
    },
  };
  value.self = value;
  expect(recorded(value)).toEqual({
    big: '1180591620717411303424',
    map: JSON.parse('{"__proto__":[1]}'),
    date: '1970-01-01T00:00:00.000Z',
    error: { name: 'TypeError', message: 'no' },
    bytes: '[3 bytes]',
    request: '[Request]',
    twice: [shared, shared],
    broken: '[unreadable]',
    self: '[circular]',
  });
});

test('a handle alone is no value', () => {
  expect(serialize(new Response('body'))).toBeUndefined();
});

test('a huge conversation keeps its shape and its last turn', () => {
  const [first, last] = recorded([{ content: '😀'.repeat(20_000_000) }, { content: 'the question' }]);
  expect(first.content).toMatch(/😀… \[cut from 40000000 characters]$/);
  expect(last).toEqual({ content: 'the question' });
});

test('long, deep and repeating values are bounded', () => {
  let deep = [];
  for (let depth = 0; depth < 100_000; depth++) deep = [deep];
  let repeating = 'x';
  for (let depth = 0; depth < 50; depth++) repeating = [repeating, repeating];
  const long = Array.from({ length: 2_000_000 }, (_, index) => index);
  for (const value of [deep, repeating, long]) expect(serialize(value).length).toBeLessThan(MAX_VALUE_LENGTH);
  expect(serialize(deep)).toContain('[too deep]');
  expect(recorded(long).at(-1)).toBe(1_999_999);
});
