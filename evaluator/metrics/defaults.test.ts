import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { corpusCases, tracesIn } from '../../testing/corpus.ts';
import { caseWith, toolEvents, valueFor } from '../../testing/scoring.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';
import { DEFAULT_METRICS } from './defaults.ts';
import { scoreCase } from './score-case.ts';

const metric = (name) => DEFAULT_METRICS.find((candidate) => candidate.name === name);
const parts = (...list) => ({ role: 'model', parts: list });
const explain = (name, fields) => scoreCase(metric(name), caseWith(fields)).explanation;

test.each([
  ['text', { response: 'Yes.' }, 1],
  ['a falsy value', { response: false }, 1],
  ['only media', { response: parts({ inline_data: { mime_type: 'image/png', data: 'AA==' } }) }, 1],
  ['a request for a tool', { response: parts({ function_call: { name: 'find', args: {} } }) }, 1],
  ['white space', { response: ' \n' }, 0],
  ['only a thought', { response: parts({ text: 'hmm', thought: true }) }, 0],
  ['a failure', { error: 'quota exceeded' }, 0],
  ['a stream that broke', { response: 'The ans', error: 'reset' }, 0],
  ['silence after a tool', { prompt: 'q', intermediate_events: toolEvents(['find']) }, 0],
  ['a tool that runs elsewhere', { prompt: 'q', intermediate_events: toolEvents(['find']).slice(0, 1) }, 'skipped'],
  ['capture off', { unrecorded: ['prompt', 'response'] }, 'skipped'],
  ['nothing asked', {}, 'skipped'],
])('responded: %s', (_, fields, expected) => {
  expect(valueFor(metric('responded'), fields)).toBe(expected);
});

describe('tool_success', () => {
  test.each([
    [{ error: 'timed out' }, 0],
    ['{"error": {"message": "no such order"}}', 0],
    [{ isError: true, content: [] }, 0],
    [{ success: false }, 0],
    [{ status: 'error', error_message: 'down' }, 0],
    ['TypeError: x is undefined', 0],
    [{ error: null, data: 1 }, 1],
    [{ error: { code: 0, message: '' } }, 1],
    [{ mean: 2, error: 0.03 }, 1],
    [{ payment: 'p1', status: 'failed' }, 1],
    ['Error codes are listed in the manual.', 1],
    [null, 1],
  ])('a result of %j gives %d', (result, expected) => {
    expect(valueFor(metric('tool_success'), { intermediate_events: toolEvents(['t', {}, result]) })).toBe(expected);
  });

  test('is the share that succeeded, and names the failure', () => {
    const fields = { intermediate_events: toolEvents(['stock', {}, null, 'timed out'], ['count']) };
    expect(valueFor(metric('tool_success'), fields)).toBe(0.5);
    expect(explain('tool_success', fields)).toBe('1 of 2 tool calls failed. stock: timed out');
    expect(valueFor(metric('tool_success'), {})).toBe('skipped');
  });
});

describe('no_tool_loop', () => {
  // A letter is the tool, and a digit after it the result.
  const run = (calls) => ({ intermediate_events: toolEvents(...calls.split(' ').map(([name, n]) => [name, {}, n])) });

  test.each(['A A A', 'A B A B', 'X A B C A B C Y', 'A A B A A B', 'A1 A2 A2 A2'])('%s is a loop', (calls) => {
    expect(valueFor(metric('no_tool_loop'), run(calls))).toBe(0);
  });

  test.each(['A', 'A A', 'A B A', 'A1 A1 A1 A1 A2', 'A1 B A1 B A2', 'A B A C A', 'A1 A2 A3'])('%s is not', (calls) => {
    expect(valueFor(metric('no_tool_loop'), run(calls))).toBe(1);
  });

  test('compares arguments by value, and says what went round', () => {
    const loop = (...args) => ({ intermediate_events: toolEvents(...args.map((value) => ['find', value])) });
    expect(valueFor(metric('no_tool_loop'), loop({ page: 1 }, { page: 2 }, { page: 3 }))).toBe(1);
    expect(explain('no_tool_loop', loop({ a: 1, b: 2 }, { b: 2, a: 1 }, { a: 1, b: 2 }))).toMatch('find ran 3 times');
  });

  test.each([[null], [{}]])('calls recorded with %j for arguments and no result are not compared', (args) => {
    const events = toolEvents(...Array(3).fill(['find', args, null]));
    expect(valueFor(metric('no_tool_loop'), { intermediate_events: events, unrecorded: ['prompt'] })).toBe('skipped');
  });
});

test.each([
  [{ context: [{ text: 'doc' }] }, 1],
  [{ retrievals: [0, 2].map((documents) => ({ name: 'r', documents })) }, 1],
  [{ retrievals: [{ name: 'r', documents: 0 }] }, 0],
  [{ retrievals: [{ name: 'r', documents: null, error: 'down' }] }, 0],
  [{ retrievals: [{ name: 'r', documents: null }] }, 'skipped'],
  [{}, 'skipped'],
])('retrieved: %j gives %s', (fields, expected) => {
  expect(valueFor(metric('retrieved'), fields)).toBe(expected);
});

test.each([
  ['stop', 1],
  ['tool_call', 1],
  ['length', 0],
  ['content_filter', 0],
  ['other', 'skipped'],
  [undefined, 'skipped'],
])('not_cut_off: %s gives %s', (finish_reason, expected) => {
  expect(valueFor(metric('not_cut_off'), { finish_reason })).toBe(expected);
});

test('pii_free names the kind but never the value, and counts what was redacted', () => {
  expect(explain('pii_free', { response: { contact: 'ana@example.com' } })).toBe('Found in the response: email.');
  expect(explain('pii_free', { response: 'It is [REDACTED:card].' })).toBe('Found in the response: card (redacted).');
  expect(valueFor(metric('pii_free'), { response: 'Write to support@shop.example or call 1-800-555-0199.' })).toBe(1);
});

test('on real frameworks’ traces they find the failures, and no loop or leak', () => {
  for (const { name, requests, records } of corpusCases()) {
    const traces = tracesIn(requests);
    for (const { traceId, error } of records) {
      const { evalCase } = reconstruct(traces.get(traceId));
      const missed = DEFAULT_METRICS.filter((each) => scoreCase(each, evalCase).passed === false).map((m) => m.name);
      if (error !== undefined) expect(missed.includes('responded'), name).toBe(error);
      if (name.includes('error-tool')) expect(missed, name).toContain('tool_success');
      expect(missed.join(), name).not.toMatch(/no_tool_loop|pii_free|retrieved/);
    }
  }
}, 30_000);

test('none fails or waits, whatever the content', () => {
  const text = fc.string({ unit: 'binary' });
  const property = fc.property(text, text, fc.jsonValue(), (response, document, value) => {
    const events = toolEvents(...Array(3).fill(['t', value, value]));
    const evalCase = caseWith({ response, context: [{ text: document }], intermediate_events: events });
    for (const each of DEFAULT_METRICS) expect(scoreCase(each, evalCase).status).toMatch(/scored|skipped/);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('they get through megabyte texts and 10,000 tool calls', () => {
  const text = Array.from({ length: 150_000 }, (_, i) => `w${i}${i % 20 ? '' : '.'}`).join(' ');
  const events = Array.from({ length: 10_000 }, (_, page) => toolEvents(['find', { page }])).flat();
  const fields = { response: text, context: [{ text }], intermediate_events: events, finish_reason: 'stop' };
  expect(DEFAULT_METRICS.map((each) => valueFor(each, fields))).toEqual(DEFAULT_METRICS.map(() => 1));
}, 30_000);

test('every default metric gives its score at once, which settling relies on', () => {
  const said = (role) => ({ role, parts: [{ text: 'We open at nine on Mondays.' }] });
  const lists = {
    context: [{ text: 'Open at nine.' }],
    conversation_history: [],
    intermediate_events: [],
    traceIds: [],
  };
  for (const metric of DEFAULT_METRICS) {
    const score = scoreCase(metric, { id: 'a', prompt: said('user'), response: said('model'), ...lists });
    expect(score.metric).toBe(metric.name);
  }
});
