import { context } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { isTracingSuppressed } from '@opentelemetry/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { textOf } from '../../model/content.ts';
import type { Metric } from '../../model/metric.ts';
import { answered, judging } from '../../testing/judging.ts';
import { metricRegistry } from '../metrics/registry.ts';
import { inputHash } from '../metrics/score-case.ts';
import { memoryCache } from './cache.ts';
import { estimateUsage } from './estimate.ts';
import { createModels } from './models.ts';

const { resolve } = metricRegistry();

const polite: Metric = {
  name: 'polite',
  needs: { judge: 1 },
  async score({ response }, { judge }) {
    const schema = z.object({ polite: z.boolean() });
    return (await judge.ask({ instructions: 'Is it polite?', data: { response: textOf(response) }, schema })).polite;
  },
};

test("a user's metric gets the judge, and its score holds just what was sent", async () => {
  const { server, score } = await judging();
  const { value, exchanges } = await score(polite);
  expect(value).toBe(1);
  const [call] = server.calls;
  expect(exchanges).toEqual([{ system: call?.system, user: call?.user, reply: '{"polite":true}', cached: false }]);
});

test('a metric gets no more calls than it declares', async () => {
  const { server, score } = await judging();
  expect(await score({ ...polite, needs: undefined })).toMatchObject({
    reason: expect.stringContaining('{ judge: 1 }'),
  });
  const twice: Metric = {
    ...polite,
    score: async (c, lent) => (await polite.score(c, lent)) && polite.score(answered('b'), lent),
  };
  expect(await score(twice)).toMatchObject({ status: 'failed', reason: expect.stringContaining('{ judge: 2 }') });
  expect(server.calls).toHaveLength(1);
});

test("a metric may recover from the judge's failure, but not from a hook's", async () => {
  const { score } = await judging({}, () => ({ status: 404 }));
  const forgiving: Metric = { ...polite, score: (c, lent) => Promise.resolve(polite.score(c, lent)).catch(() => 0.5) };
  expect(await score(forgiving)).toMatchObject({ value: 0.5 });
  const beforeCall = () => Promise.reject(new Error('No budget.'));
  expect(await score(forgiving, answered(), { beforeCall })).toMatchObject({ status: 'failed', failure: 'stopped' });
});

test('answers are cached by metric version, model and content, and failures are not', async () => {
  const { server, score } = await judging();
  const cache = memoryCache();
  const on = (judge: string) => ({ models: createModels({ judge }, { env: server.env, cache }) });
  server.next({ text: 'no' });
  await score(polite, answered(), on('gpt-4o'));
  await score(polite, answered(), on('gpt-4o'));
  const beforeCall = vi.fn();
  const again = await score(polite, answered(undefined, { id: 'other' }), { ...on('gpt-4o'), beforeCall });
  expect(again).toMatchObject({ value: 1, usage: { calls: 0, costUsd: 0 }, exchanges: [{ cached: true }] });
  expect(beforeCall).not.toHaveBeenCalled();
  expect(server.calls).toHaveLength(2);
  await score({ ...polite, version: 2 }, answered(), on('gpt-4o'));
  await score(polite, answered('Other.'), on('gpt-4o'));
  await score(polite, answered(), on('gpt-4o-mini'));
  expect(server.calls).toHaveLength(5);
  expect(inputHash(polite, answered(), on('gpt-4o').models)).not.toBe(inputHash(polite, answered(), on('o3').models));
});

test("one caller's spent budget does not fail another that asks the same", async () => {
  const { score } = await judging();
  const beforeCall = () => Promise.reject(new Error('No budget.'));
  const scores = await Promise.all([score(polite, answered(), { beforeCall }), score(polite)]);
  expect(scores).toMatchObject([{ failure: 'stopped' }, { value: 1 }]);
});

test('a broken cache loses no answer', async () => {
  const { server, score } = await judging();
  const down = () => Promise.reject(new Error('down'));
  const models = createModels({ judge: 'gpt-4o' }, { env: server.env, cache: { get: down, set: down } });
  expect(await score(polite, answered(), { models })).toMatchObject({ value: 1 });
});

test('the memory cache drops what was least recently used', async () => {
  const cache = memoryCache(10);
  await cache.set('a', '1111');
  await cache.set('b', '2222');
  await cache.get('a');
  await cache.set('c', '3333');
  expect(await Promise.all(['a', 'b', 'c'].map((key) => cache.get(key)))).toEqual(['1111', undefined, '3333']);
});

test('a score says that its input was cut', async () => {
  const { score } = await judging({ judge: { model: 'gpt-4o', maxInputTokens: 1000 } });
  expect(await score('fluency', answered('word '.repeat(5000)))).toMatchObject({
    value: 5,
    explanation: expect.stringContaining('cut from: response'),
    cuts: [{ field: 'response', length: 25_000 }],
  });
});

test('calls are made with tracing suppressed', async () => {
  const { score } = await judging();
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const [send, suppressed] = [fetch, [] as boolean[]];
  vi.stubGlobal('fetch', (...args: Parameters<typeof fetch>) => {
    suppressed.push(isTracingSuppressed(context.active()));
    return send(...args);
  });
  onTestFinished(() => {
    vi.unstubAllGlobals();
    context.disable();
  });
  await score('fluency');
  await score('prompt_similarity');
  expect(suppressed).toEqual([true, true, true]);
});

test('an estimate is near what is sent, and calls nothing', async () => {
  const { server, score, models } = await judging();
  const evalCase = answered('Paris.', { context: [{ text: 'Some words about France. '.repeat(400) }] });
  const estimate = estimateUsage(resolve('faithfulness'), evalCase, models);
  expect(server.calls).toEqual([]);
  await score('faithfulness', evalCase);
  const sent = server.calls.map(({ system, user }) => system + user).join('').length / 4;
  expect(estimate.input / sent).toBeCloseTo(1, 0.5);
  expect(estimate).toMatchObject({
    calls: 2,
    costUsd: expect.closeTo(estimate.input * 0.15e-6 + estimate.output * 0.6e-6, 10),
  });
  expect(estimateUsage(resolve('answer_accuracy'), evalCase, models)).toMatchObject({ calls: 0, costUsd: 0 });
});

test("a self-hosted model's cost is unknown until the config prices it", async () => {
  const { server } = await judging();
  const cost = (prices = {}) =>
    estimateUsage(polite, answered(), createModels({ judge: 'compatible/mine', prices }, { env: server.env })).costUsd;
  expect(cost()).toBeNull();
  expect(cost({ mine: { input: 0, output: 1e6 } })).toBe(200);
});
