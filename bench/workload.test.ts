import { expect, test } from 'vitest';
import { observed, wanted } from '../testing/corpus.ts';
import { describeEngines } from '../testing/databases.ts';
import { serverForSuite } from '../testing/server.ts';
import { encodeRequest, send } from './load.ts';
import { batches, traffic } from './workload.ts';

const SCORED = {
  chat: ['responded'],
  rag: ['context_overlap', 'responded', 'retrieved'],
  agent: ['no_tool_loop', 'responded', 'tool_success'],
};

describeEngines('the workload', (engine) => {
  const server = serverForSuite(() => ({ engine }));

  test.each(['protobuf', 'json'])('ends with the expected cases and scores, sent as %s', async (encoding) => {
    const before = await server.client.getStatus();
    const workload = batches(traffic(encoding), { count: 1000 });
    const requests = workload.batches.map((spans) => encodeRequest(spans, encoding));
    const { spans } = await send(`${server.url}/v1/traces`, requests);
    await server.idle();
    expect(spans).toBe(workload.batches.flat().length);
    const status = await server.client.getStatus();
    expect(status).toEqual({ traces: before.traces + 1000, spans: before.spans + spans, backlog: 0 });

    const listed = new Map((await server.allTraces()).map((trace) => [trace.traceId, trace]));
    for (const [at, expected] of workload.expected.entries()) {
      const { flow, usage, prompt, scores } = listed.get(expected.traceId);
      expect({ flow, usage }).toMatchObject({ flow: expected.flow, usage: expected.usage });
      expect(prompt.slice(0, 10)).toBe(expected.prompt.slice(0, 10));
      const scored = scores.filter(({ status }) => status === 'scored').map(({ metric }) => metric);
      expect(scored).toEqual(expect.arrayContaining(SCORED[flow]));
      // Reading a whole case takes a request of its own.
      if (at % 10 > 0) continue;
      const trace = await server.trace(expected.traceId);
      expect(observed({ evalCase: trace.evalCase, facts: trace }, expected)).toEqual(wanted(expected));
    }
  });
});

test('load goes only to this machine', async () => {
  await expect(send('http://collector.invalid/v1/traces', [])).rejects.toThrow('only to this machine');
});
