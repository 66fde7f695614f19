import { afterAll, beforeAll } from 'vitest';
import { startModelServer } from './model-server.ts';
import { newId } from './spans.ts';

/** A stand-in judge for a whole suite. `respond` may be replaced by a test, and `config` is the config's `judge`. */
export function judgeForSuite() {
  const judge = { respond: undefined, server: undefined, config: undefined };
  beforeAll(async () => {
    judge.server = await startModelServer((call) => judge.respond?.(call));
    judge.config = {
      model: 'openai/gpt-4o-mini',
      baseUrl: `${judge.server.url}/v1`,
      apiKey: 'test-key',
      maxRetries: 0,
    };
  });
  afterAll(() => judge.server.close());
  /** The calls whose judged text holds `word`. */
  const callsAbout = (word) => judge.server.calls.filter((call) => JSON.stringify(call.body).includes(word));
  return Object.assign(judge, { callsAbout });
}

/** Makes a rule for a flow of its own, so that tests on one server never meet. Gives the flow's name. */
export async function ruleForNewFlow(server, rule) {
  const flow = `flow${newId(4)}`;
  await server.client.createRule({ body: { name: flow, filter: { flow }, metrics: ['safety'], ...rule } });
  return flow;
}

export function scoreOf(trace, metric) {
  return trace.scores.find((score) => score.metric === metric);
}

export async function statsOf(server, filter, metric) {
  return (await server.client.getStats({ filter })).metrics.find((stats) => stats.metric === metric);
}
