import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { judgeForSuite, scoreOf } from '../../testing/online.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';

const judge = judgeForSuite();
const server = serverForSuite(() => ({
  config: `
    import { textOf } from 'tracegrade';
    import { z } from ${JSON.stringify(createRequire(import.meta.url).resolve('zod'))};
    const metrics = [
      { name: 'length', score: (c) => textOf(c.response).length },
      { name: 'throws', score: () => { throw new TypeError('no such thing'); } },
      { name: 'spins', score: () => { for (;;); } },
      { name: 'exits', score: () => process.exit(1) },
      { name: 'polite', criteria: 'The answer is polite.' },
      {
        name: 'twice',
        needs: { judge: 2 },
        score: async (c, { judge }) => {
          const ask = (instructions) => judge.ask({ instructions, data: { answer: textOf(c.response) }, schema: z.object({ n: z.number() }) });
          return (await ask('First.')).n + (await ask('Second.')).n;
        },
      },
    ];
    export default {
      metrics,
      metricTimeoutMs: 2000,
      judge: ${JSON.stringify(judge.config)},
      rules: [{ name: 'mine', metrics: metrics.map(({ name }) => name) }],
    };`,
}));

test("the config's metrics run by its rule, and one that hangs or crashes fails alone", async () => {
  const spans = flowSpans({ response: 'Nine.' });
  await server.settle(spans);
  const trace = await server.trace(spans[0].traceId);
  expect(scoreOf(trace, 'length').value).toBe(5);
  expect(scoreOf(trace, 'polite')).toMatchObject({ status: 'scored', version: expect.stringContaining('gpt-4o-mini') });
  expect(scoreOf(trace, 'throws')).toMatchObject({
    status: 'failed',
    reason: 'The metric threw TypeError: no such thing.',
  });
  expect([scoreOf(trace, 'spins').status, scoreOf(trace, 'exits').status]).toEqual(['failed', 'failed']);
  expect(scoreOf(trace, 'twice')).toMatchObject({ value: 2, usage: { calls: 2 } });
});

test('a rule of the config can be paused through the API, and not changed', async () => {
  const params = { name: 'mine' };
  expect(await server.client.pauseRule({ params })).toMatchObject({ source: 'config', paused: expect.any(String) });
  await expect(server.client.deleteRule({ params })).rejects.toThrow('comes from the config');
  await expect(server.client.createRule({ body: { name: 'mine', metrics: ['length'] } })).rejects.toThrow('is taken');
});
