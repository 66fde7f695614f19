import { expect, test } from 'vitest';
import { findSensitive } from './sensitive-data.ts';

const found = (text, kinds) => findSensitive(text, kinds).map(({ kind, start, end }) => [kind, text.slice(start, end)]);

// Put together here, so that scanners for leaked secrets pass this file by.
const random = (length) => 'a1B2c3D4e5'.repeat(10).slice(0, length);
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

test.each([
  ['email', 'ana.maria+shop@mail.example.co.uk'],
  ['email', 'josé@example.com'],
  ['email', 'jos\\u00e9@example.com'],
  ['phone', '+44 20 7946 0958'],
  ['phone', '+14155550132'],
  ['phone', '(415) 555-0132'],
  ['phone', '415-555-0132'],
  ['card', '4111 1111 1111 1111'],
  ['card', '5555-5555-5555-4444'],
  ['card', '378282246310005'],
  ['iban', 'DE89 3704 0044 0532 0130 00'],
  ['iban', 'BE68 5390 0754 7034'],
  ['ssn', '123-45-6789'],
  ['api_key', `sk-proj-${random(40)}`],
  ['api_key', `AKIA${random(16).toUpperCase()}`],
  ['api_key', `ghp_${random(36)}`],
  ['api_key', `AIza${random(35)}`],
  ['api_key', `eyJ${random(20)}.eyJ${random(30)}.${random(43)}`],
  ['private_key', `${pem('BEGIN')}\n${random(64)}\n${pem('END')}`],
])('finds the %s %s, and no more, wherever it stands', (kind, value) => {
  for (const text of [
    value,
    `It is ${value}.`,
    `{"v":"${value}"}`,
    `是${value}。`,
    `${value} BIC x`,
    `a\\n${value}\\nb`,
  ]) {
    expect(found(text), text).toEqual([[kind, value]]);
  }
});

test('finds the password of a URL, not the address that it resembles', () => {
  expect(found('postgres://app:hunter22@db.example.com:5432/shop')).toEqual([['password', 'hunter22']]);
});

test.each([
  'Order 4111111111111112 ships on 2024-03-15 at 10:30, tracking 1Z999AA10123456784.',
  'The ratio is 0.4111111111111111 and the time 1700000000000.',
  'Use react@18.2.0, logo@2x.png and git@example.com:org/repo.git.',
  'Set sk-xxxxxxxxxxxxxxxxxxxxxxxx or Bearer YOUR_ACCESS_TOKEN_GOES_HERE_1234567890.',
  'See sk-learn-model-selection-guide-2024 and task-0123456789abcdef0123456789.',
  'Connect to postgres://user:password@localhost/db or https://user:password@example.com at 192.168.100.1000.',
  'Revenue rose by +1 200 000 to 250 300 4000; ISBN 978-3-16-148410-0; DE00 3704 0044 0532 0130 00.',
  `The file starts with ${pem('BEGIN')}.`,
  '123e4567-e89b-12d3-a456-426614174000',
])('raises no alarm over %s', (text) => {
  expect(found(text)).toEqual([]);
});

test('looks only for the kinds asked for', () => {
  expect(found('a@example.com 4111111111111111 123', ['card'])).toEqual([['card', '4111111111111111']]);
});

test.each(['a', 'a@', 'a.', '1', '1 ', '+1', 'sk-', 'eyJ-', '://a:', 'AB12 ', pem('BEGIN')])(
  'gets through a megabyte of %j',
  (unit) => {
    expect(found(`${unit.repeat(1e6 / unit.length)} @ 12`)).toEqual([]);
  },
);
