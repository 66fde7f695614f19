import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startServing } from '../../../testing/cli.ts';
import { POSTGRES_URL, scratchDatabase } from '../../../testing/databases.ts';
import { startModelServer } from '../../../testing/model-server.ts';
import { statsOf } from '../../../testing/online.ts';
import { seeded } from '../../../testing/random.ts';
import { callsTo } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';
import { drawOf } from '../../stats/sampling.ts';

test.skipIf(!POSTGRES_URL)(
  'four evaluators, killed at random, keep to a budget and leave one current score for each sampled trace',
  async () => {
    const random = seeded(4);
    const judge = await startModelServer(() => sleep(300 + 600 * random()));
    const database = await scratchDatabase('postgres');
    const env = { ...judge.env, TRACEGRADE_JUDGE: 'openai/gpt-4o-mini' };
    const start = (roles) => startServing([...database.flags, '--roles', roles], { env });
    const [front, ...evaluators] = await Promise.all(['collector,api', ...Array(4).fill('evaluator')].map(start));
    onTestFinished(async () => {
      await Promise.all([front, ...evaluators].map(({ kill }) => kill('SIGKILL')));
      await Promise.all([judge.close(), database.remove()]);
    });
    const server = callsTo(front.url);
    const rule = (flow, rest) =>
      server.client.createRule({ body: { name: flow, filter: { flow }, metrics: ['safety'], ...rest } });
    await rule('ample', { sample: { rate: 0.5 }, budget: { callsPerDay: 100_000 } });
    await rule('tight', { sample: { rate: 1, always: {} }, budget: { callsPerDay: 40 } });

    const ample = [];
    const sendSome = () => {
      const traces = ['ample', 'tight'].flatMap((flow) =>
        Array.from({ length: 25 }, () => flowSpans({ flow, response: `From ${flow}: ${random()}` })),
      );
      ample.push(...traces.slice(0, 25).map(([{ traceId }]) => traceId));
      return server.send(traces.flat());
    };
    // Judging starts 10 s after a trace arrives, so the later kills fall among calls and the earlier among batches.
    for (let round = 0; round < 12; round++) {
      if (round < 8) await sendSome();
      await sleep(800 + 800 * random());
      const victim = Math.floor(random() * 4);
      await evaluators[victim].kill('SIGKILL');
      evaluators[victim] = await start('evaluator');
    }
    await expect.poll(async () => (await server.client.getStatus()).backlog, { timeout: 90_000 }).toBe(0);

    const callsFrom = (flow) => judge.calls.filter(({ body }) => JSON.stringify(body).includes(`From ${flow}`)).length;
    expect(callsFrom('tight')).toBeLessThanOrEqual(40);
    expect(callsFrom('tight')).toBeGreaterThan(20);
    const sampled = ample.filter((traceId) => drawOf(traceId) < 0.5);
    for (const traceId of ample) {
      const { scores } = await server.trace(traceId);
      expect(scores.filter(({ metric }) => metric === 'safety').map(({ value }) => value)).toEqual(
        sampled.includes(traceId) ? [1] : [],
      );
    }
    expect(await statsOf(server, { flow: 'ample' }, 'safety')).toMatchObject({
      count: sampled.length,
      waiting: 0,
      failed: 0,
    });
  },
  240_000,
);
