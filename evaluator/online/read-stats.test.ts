import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { foldDeltas } from '../../store/statistics/rollups.ts';
import { filterAccepts } from '../../store/traces/filter-match.ts';
import { searchWords } from '../../store/traces/search.ts';
import { describeEngines } from '../../testing/databases.ts';
import { seeded } from '../../testing/random.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';

const START = Date.parse('2026-03-27T00:00Z');
const SPREAD = 4 * 86_400_000;
const TEXTS = [
  'Refunds take a week',
  'Où est le café?',
  '東京の天気は晴れです',
  'שלום עולם',
  "it's 100% o'clock & \\ more",
];

describeEngines('filters and statistics', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  let all = [];
  beforeAll(async () => {
    const random = seeded(1);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const batch = () =>
      Array.from({ length: 150 }, () =>
        flowSpans({
          flow: pick(['qa', 'faq']),
          model: pick(['gpt-4o', 'house-model']),
          prompt: pick(TEXTS),
          error: random() < 0.2,
          startMs: START + Math.floor(random() * SPREAD),
          durationMs: Math.ceil(100 ** (1 + random())),
          attributes: { 'user.id': pick(['a', 'b']), 'tracegrade.metadata.plan.tier': pick(['free', 'pro']) },
        }),
      ).flat();
    await server.settle(batch());
    await foldDeltas(server.db);
    await server.settle(batch());
    all = (await server.client.listTraces({ query: { limit: 1000 } })).traces;
  });
  const accepted = (filter) =>
    all.filter((facts) =>
      filterAccepts(filter, {
        facts,
        scores: facts.scores,
        words: searchWords(`${facts.prompt} ${facts.response ?? ''}`),
      }),
    );

  const time = fc.integer({ min: 0, max: SPREAD / 900_000 }).map((quarters) => START + quarters * 900_000);
  const sometimes = (...values) =>
    fc
      .option(fc.constantFrom(...values), { nil: undefined, freq: 2 })
      .chain((value) => fc.constantFrom(value, undefined));
  const filters = fc.record({
    from: fc.option(time, { nil: undefined }),
    to: fc.option(time, { nil: undefined }),
    flow: sometimes('qa', 'faq'),
    model: sometimes('gpt-4o'),
    error: sometimes(true, false),
    userId: sometimes('a'),
    metadata: sometimes({ 'plan.tier': 'pro' }, { constructor: 'x' }),
    duration: sometimes({ min: 1000 }, { min: 200, max: 3000 }),
    cost: sometimes({ min: 0 }),
    score: sometimes({ responded: { max: 0.5 } }, { responded: { passed: true } }, { tool_success: { min: 0 } }),
    search: sometimes('REFUND', 'cafe', '天気', 'עולם', "o'clock \\", 'week nine', '!!'),
  });

  test('lists, rules and statistics agree on what a filter matches', async () => {
    const ranges = fc.record({ from: time, to: time, flow: sometimes('qa') });
    const property = fc.asyncProperty(fc.oneof(filters, ranges), async (filter) => {
      const wanted = accepted(filter);
      expect((await server.client.listTraces({ filter, query: { limit: 1000 } })).traces).toEqual(wanted);
      const { traces, errors, metrics } = await server.client.getStats({ filter });
      expect({ traces, errors }).toEqual({ traces: wanted.length, errors: wanted.filter(({ error }) => error).length });
      if (traces > 0)
        expect(metrics.find(({ metric }) => metric === 'responded').mean).toBeCloseTo(1 - errors / traces, 9);
    });
    await fc.assert(property, { seed: 3, numRuns: 120 });
  });

  test.each([
    ['refun', TEXTS[0]],
    ['OU CAFE', TEXTS[1]],
    ['天気', TEXTS[2]],
    ['晴', TEXTS[2]],
    ['100', TEXTS[4]],
  ])('a search for %s finds its text', (search, prompt) => {
    expect(accepted({ search })).toEqual(all.filter((trace) => trace.prompt === prompt));
  });

  test.each(['UTC', 'Europe/Paris', 'Asia/Kathmandu'])(
    'days in %s hold the traces that started on them',
    async (timeZone) => {
      const filter = { from: START - 86_400_000 * 2, to: START + SPREAD };
      const { series } = await server.client.getStats({ filter, query: { interval: 'day', timeZone } });
      const dayOf = (ms) => new Date(ms).toLocaleDateString('en', { timeZone });
      for (const { fromMs, traces } of series)
        expect(traces).toBe(all.filter(({ startMs }) => dayOf(startMs) === dayOf(fromMs)).length);
      expect(series[0]).toMatchObject({ traces: 0, latencyMs: null, costUsd: null, metrics: [] });
    },
  );

  test('groups by a dimension or a metadata key, beside latency and cost', async () => {
    const { groups, latencyMs, unpriced } = await server.client.getStats({ query: { groupBy: 'metadata.plan.tier' } });
    expect(Object.fromEntries(groups.map(({ key, traces }) => [key, traces]))).toEqual({
      free: accepted({ metadata: { 'plan.tier': 'free' } }).length,
      pro: accepted({ metadata: { 'plan.tier': 'pro' } }).length,
    });
    const durations = all.map(({ durationMs }) => durationMs).sort((a, b) => a - b);
    expect(Math.abs(latencyMs.p95 / durations[284] - 1)).toBeLessThan(0.09);
    expect(unpriced).toBe(accepted({ model: 'house-model' }).length);
    const byModel = await server.client.getStats({ query: { groupBy: 'model' } });
    expect(byModel.groups.find(({ key }) => key === 'house-model').costUsd).toBeNull();
  });

  test.each(['flw=qa', 'from=yesterday', 'error=maybe', 'score.responded.most=1', 'flow=a&flow=b', 'interval=hour'])(
    'refuses ?%s',
    async (query) => {
      const response = await fetch(`${server.url}/api/stats?${query}`);
      expect([response.status, (await response.json()).error]).toEqual([
        400,
        expect.stringContaining(query.split(/[=.]/)[0]),
      ]);
    },
  );
});
