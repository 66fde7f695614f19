import { describe, expect, test } from 'vitest';
import { unprinted } from './printed.ts';

describe('values as Python prints them', () => {
  test.each([
    ["{'left': 4, 'ok': True, 'note': None, 'rate': -1.5e-05}", { left: 4, ok: true, note: null, rate: -1.5e-5 }],
    [`[{'a': "it's (so)", 'b': 'x\\ny \\'z\\' \\\\ \\xe9\\u200b'}]`, [{ a: "it's (so)", b: "x\ny 'z' \\ é\u200b" }]],
    ["Message(_role=<Role.USER: 'user'>, parts=(Text(text='hi'),))", { role: 'user', parts: [{ text: 'hi' }] }],
    ['Reply(\n  raw=<dict: 11 keys>,\n  day=datetime.date(2026, 1, 2),\n)', { raw: null, day: [2026, 1, 2] }],
  ])('reads %s', (text, value) => {
    expect(unprinted(text)).toEqual(value);
  });

  test.each(['Plain words.', "{'cut': 'off", "{'a', 'set'}", 'Point(x=1) is near', `[{'a': ${'['.repeat(1e5)}`])(
    'leaves other text as it is (%#)',
    (text) => {
      expect(unprinted(text)).toBe(text);
    },
  );

  test('keeps any key as data', () => {
    expect(Object.keys(unprinted("{'__proto__': {'polluted': True}}"))).toEqual(['__proto__']);
  });
});
