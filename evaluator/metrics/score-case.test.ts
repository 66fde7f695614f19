import { describe, expect, test } from 'vitest';
import { caseWith, toolEvents } from '../../testing/scoring.ts';
import { inputHash, scoreCase } from './score-case.ts';

const run = (score, options = {}, fields = {}) => scoreCase({ name: 'm', score, ...options }, caseWith(fields));

describe('scoreCase', () => {
  test('is synchronous for a synchronous metric, and waits for another', async () => {
    const expected = { metric: 'm', version: '1', status: 'scored', value: 7 };
    expect(run(() => 7)).toEqual(expected);
    await expect(run(async () => 7)).resolves.toEqual(expected);
  });

  test('skips a case that lacks a required field, and says when it was not recorded', () => {
    expect(run(() => 1, { requires: ['context'] })).toMatchObject({ reason: 'The case has no context.' });
    expect(run(() => 1, { requires: ['response'] }, { unrecorded: ['response'] }).reason).toMatch(/did not record/);
  });

  test.each([0, false, ''])('%j is not missing', (value) => {
    const fields = { response: value, reference: value, output: value };
    expect(run(() => 1, { requires: ['response', 'reference', 'output'] }, fields).status).toBe('scored');
  });

  test.each([
    [Number.NaN, 'NaN'],
    [Number.POSITIVE_INFINITY, 'Infinity'],
    [1.5, 'outside its range of 0 to 1'],
    [undefined, 'undefined'],
    [null, 'null'],
    ['0.5', '"0.5"'],
    [[1], 'a list'],
    [{ score: 1 }, '{ score }'],
    [{ value: '1' }, '"1"'],
  ])('a return of %j fails', async (verdict, cause) => {
    for (const score of [() => verdict, async () => verdict]) {
      const { status, reason, value } = await run(score, { range: [0, 1] });
      expect([status, value]).toEqual(['failed', undefined]);
      expect(reason).toContain(cause);
    }
  });

  test('whatever is thrown, and details that cannot be stored, fail', async () => {
    const circular = {};
    circular.self = circular;
    expect(await run(() => Promise.reject(new Error('boom')))).toMatchObject({ status: 'failed', reason: 'boom' });
    expect((await run(() => Promise.reject(Object.create(null)))).status).toBe('failed');
    expect(run(() => JSON.parse('{')).status).toBe('failed');
    expect(run(() => ({ value: 1, details: circular })).status).toBe('failed');
  });

  test.each([
    [0.5, { passMark: 0.5 }, true],
    [0.4, { passMark: 0.5 }, false],
    [0.4, { passMark: 0.5, better: 'lower' }, true],
    [0.6, { passMark: 0.5, better: 'lower' }, false],
    [-1, { passMark: 1, better: 'zero' }, true],
    [-2, { passMark: 1, better: 'zero' }, false],
    [true, {}, true],
    [false, {}, false],
    [true, { better: 'lower' }, false],
    [{ value: 0, passed: true }, { passMark: 1 }, true],
    [0.4, {}, undefined],
  ])('%j with %j has passed = %s', (verdict, options, passed) => {
    expect(run(() => verdict, options).passed).toBe(passed);
  });

  test('keeps the evidence, in a form that can be stored', () => {
    const score = run(() => ({ value: 1, explanation: 'a\0b', details: { claims: ['x\0'] } }), { version: 2 });
    expect(score).toMatchObject({ version: '2', explanation: 'a\uFFFDb', details: { claims: ['x\uFFFD'] } });
  });
});

describe('inputHash', () => {
  const metric = { name: 'm', requires: ['response'], reads: ['intermediate_events'], score: () => 1 };
  const fields = { prompt: 'q', response: { a: 1, b: 2 }, intermediate_events: toolEvents(['find']) };
  const hash = (changes = {}, options = {}) =>
    inputHash({ ...metric, ...options }, caseWith({ ...fields, ...changes }));

  test('ignores ids, times, the order of keys and fields that are not read', () => {
    const events = fields.intermediate_events.map((event) => ({ ...event, event_id: 'x', creation_timestamp: '1' }));
    const same = { id: 'z', traceIds: ['t'], prompt: 'other', response: { b: 2, a: 1 }, intermediate_events: events };
    expect(hash(same)).toBe(hash());
  });

  test('follows the version and every field that is read', () => {
    const readsAll = { requires: undefined, reads: undefined };
    const hashes = [
      hash(),
      hash({}, { version: 2 }),
      hash({ response: 'no' }),
      hash({ intermediate_events: toolEvents(['find', { q: 1 }]) }),
      hash({ response: undefined }),
      hash({ response: undefined, unrecorded: ['response'] }),
      hash({}, readsAll),
      hash({ prompt: 'other' }, readsAll),
    ];
    expect(new Set(hashes).size).toBe(hashes.length);
  });
});
