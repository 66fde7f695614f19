import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonSchema, regex, rouge, trajectorySingleToolUse } from '../../index.ts';
import { COMPUTED_METRICS } from './computed.ts';
import { DEFAULT_METRICS } from './defaults.ts';
import { metricSchema } from './metric-schema.ts';
import { metricRegistry } from './registry.ts';

const score = () => 1;

test.each([
  ['genkit/faithfulness', 'faithfulness'],
  ['/evaluator/genkitEval/DEEP_EQUAL', 'deep_equal'],
  ['vertexai/bleu', 'bleu'],
  ['vertexai/rouge', 'rouge_l_sum'],
  ['GENERAL_QUALITY', 'general_quality'],
  ['general_quality_v1', 'general_quality'],
  ['rouge1', 'rouge_1'],
  ['rougeL', 'rouge_l'],
  [' rougeLsum ', 'rouge_l_sum'],
  ['/evaluator/Acme/Tone', 'acme/tone'],
  ['tone_v2', 'tone_v2'],
  ['礼貌', '礼貌'],
])('%s resolves to %s', (name, expected) => {
  const custom = ['acme/tone', 'tone', 'tone_v2', '礼貌'].map((name) => ({ name, score }));
  expect(metricRegistry(custom).resolve(name).name).toBe(expected);
});

test.each([
  ['genkit/faithfullness', 'Did you mean "faithfulness"?'],
  ['blue', 'Did you mean "bleu"?'],
  ['overlap', 'Did you mean "context_overlap"?'],
  ['__proto__', 'Unknown metric "__proto__". See'],
  ['', 'Unknown metric "". See'],
])('%j is unknown', (name, message) => {
  expect(() => metricRegistry().resolve(name)).toThrow(message);
});

test.each([
  [[{ name: 'a' }], /metrics\[0\]\.score/],
  [[{ name: 'x'.repeat(101), score }], /metrics\[0\]\.name: must be at most 100/],
  [[{ name: 'a,b', score }], /comma/],
  [[{ name: 'a', score, passmark: 1 }], /passmark/],
  [[{ name: 'a', score, requires: ['answer'] }], /metrics\[0\]\.requires\[0\]/],
  [[{ name: 'a', score, range: [1, 0] }], /\.range/],
  [[{ name: 'a', score, range: [0, 1], passMark: 50 }], /\.passMark/],
  [[{ name: 'ROUGE1', score }], /built-in metric "rouge_1"/],
  [['tone', 'Tone'].map((name) => ({ name, score })), /metrics\[1\]\.name.*earlier metric "tone"/],
])('a bad custom metric is refused by its key: %#', (custom, message) => {
  expect(() => metricRegistry(custom)).toThrow(message);
});

test('the factories make valid metrics, whose version follows their options', () => {
  const made = [
    rouge({ type: 3, stem: true }),
    trajectorySingleToolUse({ tool: 'find' }),
    jsonSchema({ name: 'shape', schema: {} }),
  ];
  expect(metricRegistry(made).list().slice(-3)).toEqual(made);
  expect(regex({ name: 'a', pattern: /x/ }).version).not.toBe(regex({ name: 'a', pattern: /x/i }).version);
  expect(() => rouge({ type: 'L' })).toThrow('type must be');
  expect(() => regex({ name: 'a' })).toThrow('pattern is required');
});

test('every built-in is as valid as a user’s must be, and has a name of its own', () => {
  const registry = metricRegistry();
  for (const metric of registry.list()) {
    expect(metricSchema.safeParse(metric).error).toBeUndefined();
    expect(registry.resolve(metric.name)).toBe(metric);
  }
});

test('the manual names every metric that needs no model', () => {
  const manual = readFileSync(new URL('../../docs/metrics.md', import.meta.url), 'utf8');
  for (const { name } of [...DEFAULT_METRICS, ...COMPUTED_METRICS]) expect(manual).toContain(`\`${name}\``);
});

test.each([
  { name: 'feedback:thumbs', score: () => 1 },
  { name: 'polite@answer', criteria: 'It is polite.' },
  { name: 'polite', aliases: ['Feedback:polite'], score: () => 1 },
])('a name that online scores reserve is refused: %j', (metric) => {
  expect(() => metricRegistry([metric])).toThrow('reserved');
});
