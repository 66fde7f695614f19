import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { caseWith } from '../../../testing/scoring.ts';
import { scoreCase } from '../score-case.ts';
import { EXPRESSION_METRICS, jsonata, jsonSchema, regex } from './expression-metrics.ts';

const SLOW = 60_000;
const ORDER = { type: 'object', required: ['id'], properties: { id: { type: 'integer' }, at: { format: 'date' } } };

const score = (name, response, reference) =>
  scoreCase(
    EXPRESSION_METRICS.find((metric) => metric.name === name),
    caseWith({ response, reference }),
  );

test.each([
  ['regex', 'It costs 12 euros', '\\d+ euros', 1],
  ['regex', 'It is free', '\\d+', 0],
  ['regex', { city: 'Oslo' }, '"Oslo"', 1],
  ['regex', 'PARIS', '(?i)paris', 1],
  ['regex', 'x', '(', 'failed'],
  ['regex', 'x', '', 'skipped'],
  ['jsonata', { items: [{ n: 2 }, { n: 3 }] }, '$sum(items.n) = 5', 1],
  ['jsonata', '{"ok": false}', 'ok', 0],
  ['jsonata', 'plain text', '$contains($, "text")', 1],
  ['jsonata', {}, 'missing', 0],
  ['jsonata', {}, 'a[', 'failed'],
  ['json_schema', '{"id": 1, "at": "2024-02-29"}', ORDER, 1],
  ['json_schema', { id: 1, at: 'soon' }, JSON.stringify(ORDER), 0],
  ['json_schema', 'not JSON', ORDER, 0],
  ['json_schema', 'not JSON', { required: ['id'] }, 0],
  ['json_schema', 'positive', { enum: ['positive', 'negative'] }, 1],
  ['json_schema', '42', { type: 'integer' }, 1],
  ['json_schema', [1], { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] }, 0],
  ['json_schema', [1], { prefixItems: [{ type: 'string' }] }, 0],
  ['json_schema', {}, { type: 'thing' }, 'failed'],
  ['json_schema', {}, 'Paris', 'failed'],
  ['json_schema', { city: 'Oslo' }, { city: 'Paris' }, 'failed'],
])('%s of %j against %j is %s', { timeout: SLOW }, async (name, response, reference, expected) => {
  const { value, status } = await score(name, response, reference);
  expect(value ?? status).toBe(expected);
});

test('a fixed expression needs no reference, and keeps no state between cases', { timeout: SLOW }, async () => {
  const metrics = [
    regex({ name: 'a', pattern: /ID/gi }),
    jsonata({ name: 'b', expression: 'id > 0' }),
    jsonSchema({ name: 'c', schema: ORDER }),
  ];
  const scores = [...metrics, ...metrics].map((metric) => scoreCase(metric, caseWith({ response: { id: 1 } })));
  expect((await Promise.all(scores)).map(({ value }) => value)).toEqual([1, 1, 1, 1, 1, 1]);
  expect((await scoreCase(metrics[2], caseWith({ response: { id: 'x' } }))).explanation).toBe(
    'response/id must be integer',
  );
});

test('an expression that never ends, or fills the memory, is stopped, and those behind it still run', {
  timeout: SLOW,
}, async () => {
  const scores = await Promise.all([
    score('regex', `${'a'.repeat(60)}!`, '^(a+)+$'),
    score('jsonata', {}, '($f := function() { $f() }; $f())'),
    score('jsonata', {}, '$count([1..9999999].[1..9999999])'),
    score('regex', 'a', 'a'),
  ]);
  expect(scores.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed', 'scored']);
  expect(scores[0].reason).toMatch('stopped at the limit of 2 s');
});

test('a script waits for its scores, then ends by itself', { timeout: SLOW }, () => {
  const script = `import { regex } from 'tracegrade';
    const evalCase = { response: { role: 'model', parts: [{ text: 'a' }] } };
    const run = () => regex({ name: 'r', pattern: 'a' }).score(evalCase, new AbortController());
    console.log(await run(), await run());`;
  const options = { encoding: 'utf8', timeout: SLOW, env: { NO_COLOR: '1' } };
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', script], options)).toBe('true true\n');
});
