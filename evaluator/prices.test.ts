import { calcPrice } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { costOf, priceOverridesSchema } from './prices.ts';

const MILLION = { input: 1e6, output: 1e6 };

test.each([
  ['gpt-4o-mini-2024-07-18', 1000, '2026-01-01T12:00Z'],
  ['claude-sonnet-4-5', 200_000, '2026-01-01T12:00Z'],
  ['claude-sonnet-4-5', 200_001, '2026-01-01T12:00Z'],
  ['gemini-2.5-pro', 300_000, '2026-01-01T12:00Z'],
  ['o3', 1000, '2025-06-09T12:00Z'],
  ['o3', 1000, '2025-06-11T12:00Z'],
  ['deepseek-chat', 1000, '2026-01-01T12:00Z'],
  ['deepseek-chat', 1000, '2026-01-01T20:00Z'],
])('%s with %d tokens at %s costs what the price list says', (model, input, time) => {
  const timestamp = new Date(time);
  const listed = calcPrice(
    { input_tokens: input, output_tokens: 50, cache_read_tokens: 300, cache_write_tokens: 100 },
    model,
    { timestamp },
  );
  const usage = { input, output: 50, cacheRead: 300, cacheWrite: 100 };
  expect(costOf(model, usage, { at: timestamp.getTime() })).toBeCloseTo(listed.total_price, 10);
});

test.each([
  ['googleai/gemini-2.5-flash', undefined],
  ['models/gemini-2.5-flash', 'gcp.gemini'],
  ['gemini-2.5-flash', 'langchain'],
  ['gemini-2.5-flash', 'openai'],
])('%s from %s is found under its maker', (model, provider) => {
  expect(costOf(model, MILLION, { provider })).toBe(costOf('gemini-2.5-flash', MILLION));
  expect(costOf(model, MILLION, { provider })).toBeGreaterThan(0);
});

test.each(['our-own-model', 'ollama/mistral-large', 'constructor', ''])('the price of "%s" is unknown', (model) => {
  expect(costOf(model, MILLION, { prices: {} })).toBeNull();
});

test("users' prices come first, with or without a provider or a date", () => {
  const prices = { 'gpt-4o': { input: 1, output: 2, cacheRead: 0 }, 'azure/gpt-4o': { input: 5, output: 5 } };
  expect(costOf('openai/gpt-4o-2024-08-06', MILLION, { prices })).toBe(3);
  expect(costOf('gpt-4o', { ...MILLION, cacheRead: 500_000 }, { prices })).toBe(2.5);
  expect(costOf('gpt-4o', { ...MILLION, cacheRead: 500_000 }, { prices, provider: 'azure' })).toBe(10);
  expect(costOf('gpt-4o-mini', MILLION, { prices })).toBe(costOf('gpt-4o-mini', MILLION));
});

test.each([{ input: 1 }, { input: -1, output: 1 }, { input: 1, output: 1, cached: 1 }])(
  'refuses the price %j',
  (price) => {
    expect(priceOverridesSchema.safeParse({ mine: price }).success).toBe(false);
  },
);
