import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../server/config.ts';
import { Redactor } from './redactor.ts';

const redactorOf = (redact) => new Redactor(parseConfig({ redact }).redact);
const redactor = redactorOf({
  presets: ['email', 'card', 'api_key', 'private_key'],
  patterns: { account: /acc-\d{6}/i, pin: '^9876$' },
  attributes: { password: 'password', 'user.name': 'name', 'http.*.cookie': 'cookie' },
});
const r = String.raw;

test.each([
  ['Mail jo@example.com or ACC-123456.', 'Mail [REDACTED:email] or [REDACTED:account].'],
  ['Pay with 4111 1111 1111 1111, not 4111 1111 1111 1112', 'Pay with [REDACTED:card], not 4111 1111 1111 1112'],
  [`key=tgk_${'0a'.repeat(24)}`, 'key=[REDACTED:api_key]'],
  ['/find?to=jo%40example.com&n=a%20b', '/find?to=[REDACTED:email]&n=a%20b'],
  [r`Tool said {"to":"a\njo\u0040example.com"} \\u00e9`, r`Tool said {"to":"a\n[REDACTED:email]"} \\u00e9`],
  [
    r`{ "to": "\u006ao\u0040example.com", "n": 12345678901234567890 }`,
    '{ "to": "[REDACTED:email]", "n": 12345678901234567890 }',
  ],
  [
    '{"jo@example.com":[4111111111111111,0.4111111111111111]}',
    '{"[REDACTED:email]":["[REDACTED:card]",0.4111111111111111]}',
  ],
  ['[4111111111111111.0,9876,98765]', '["[REDACTED:card]","[REDACTED:pin]",98765]'],
  ['{"Password" : {"a":["}"]}, "b":1}', '{"Password" : "[REDACTED:password]", "b":1}'],
  [r`{"pass\u0077ord":null}`, r`{"pass\u0077ord":"[REDACTED:password]"}`],
  ['{"user":[{"id":1,"name":"Jo"}],"name":"x"}', '{"user":[{"id":1,"name":"[REDACTED:name]"}],"name":"x"}'],
  [r`{"user":"{\"name\":\"Jo\"}"}`, r`{"user":"{\"name\":\"[REDACTED:name]\"}"}`],
  [
    '{"http.request.header.cookie":"a","http.cookie":"b"}',
    '{"http.request.header.cookie":"[REDACTED:cookie]","http.cookie":"b"}',
  ],
  [r`[{"args":"{\"password\":\"cut sho`, r`[{"args":"{\"password\":\"[REDACTED:password]\""`],
  ["It's {'password': \"it's\", 'n': 1}", "It's {'password': '[REDACTED:password]', 'n': 1}"],
  [`-----BEGIN PRIVATE KEY-----${'Ab1+'.repeat(400)}-----END PRIVATE KEY-----`, '[REDACTED:private_key]'],
  ['{"spanId":"4111111111111111","id":"4111111111111111"}', '{"spanId":"4111111111111111","id":"[REDACTED:card]"}'],
])('%s', (text, expected) => {
  expect(redactor.text(text)).toBe(expected);
  expect(redactor.text(expected)).toBe(expected);
});

test('inline media and placeholders are left alone, even by a loose pattern', () => {
  const loose = redactorOf({ presets: ['card'], patterns: { code: /[A-Z]{4}/ } });
  const planted = '/4111111111111111/ABCD';
  for (const media of [
    `data:image/avif;base64,${planted.repeat(2)}`,
    `iVBORw0KGgo${planted.repeat(2)}`,
    randomBytes(3000).toString('base64') + planted,
    '[REDACTED:email]',
  ]) {
    expect(JSON.parse(loose.text(JSON.stringify([media, `${media} WXYZ`])))).toEqual([
      media,
      `${media} [REDACTED:code]`,
    ]);
  }
});

test('JSON in JSON stays JSON, loses the secret however it is escaped, and keeps all else', () => {
  const secret = 'jo@example.com';
  const escaped = fc
    .array(fc.boolean(), { minLength: secret.length, maxLength: secret.length })
    .map((flags) => [...secret].map((c, at) => (flags[at] ? `\\u00${c.charCodeAt(0).toString(16)}` : c)).join(''));
  const wrap = (inner, others) => others.reduce((text, other) => JSON.stringify([other, { text }]), inner);
  const emails = redactorOf({ presets: ['email'], attributes: ['password'] });
  const other = fc.jsonValue().filter((value) => !JSON.stringify(value).includes('@'));
  fc.assert(
    fc.property(escaped, fc.array(other, { maxLength: 5 }), (written, others) => {
      expect(emails.text(wrap(`["${written}"]`, others))).toBe(wrap('["[REDACTED:email]"]', others));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each(['\\', '"', '[', '{"a":', '{"password":', "'password':'", '%40', '"a" ', 'a@', '4111 ', 'Ab1', ' '])(
  'a megabyte of %s is got through',
  (piece) => {
    const text = piece.repeat(2 ** 20 / piece.length);
    expect(redactor.text(`${text} jo@example.com`)).not.toContain('jo@');
    expect(redactor.text(JSON.stringify([text, 'jo@example.com']))).not.toContain('jo@');
  },
);

test.each([
  [{}, 'name some presets'],
  [{ presets: ['emails'] }, 'redact.presets.0'],
  [{ patterns: { id: '(' } }, 'redact.patterns.id: Invalid regular expression'],
  [{ patterns: { 'a"b': 'x' } }, 'redact.patterns.a"b'],
  [{ attribute: ['a'] }, 'attribute'],
])('a config that would redact less than was meant is refused: %j', (redact, message) => {
  expect(() => parseConfig({ redact })).toThrow(message);
});

test('true means every preset, and false none', () => {
  expect(redactorOf(true).text('jo@example.com, +44 20 7946 0958')).toBe('[REDACTED:email], [REDACTED:phone]');
  expect(parseConfig({ redact: false }).redact).toBeUndefined();
});
