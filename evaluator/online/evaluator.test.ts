import fc from 'fast-check';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { describeEngines } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';
import { anyValue, flowSpans, newId } from '../../testing/spans.ts';

const scoreOf = (trace, metric) => trace.scores.find((score) => score.metric === metric);

describeEngines('the evaluator', (engine) => {
  const server = serverForSuite(() => ({ engine, times: { incompleteQuietMs: 1500 } }));
  const stats = (filter) => server.client.getStats({ filter });

  test('reconstructs and scores a trace', async () => {
    const documents = ['The shop opens at nine on weekdays and closes at five.'];
    const spans = flowSpans({ flow: 'rag', documents, response: 'The shop opens at nine on weekdays.' });
    await server.settle(spans);
    const trace = await server.trace(spans[0].traceId);
    expect(trace).toMatchObject({ flow: 'rag', service: 'shop', error: false, usage: { input: 100, output: 20 } });
    expect(trace.costUsd).toBeCloseTo(0.000027, 9);
    expect(textOf(trace.evalCase.prompt)).toBe('When do you open?');
    expect(trace.evalCase.context.map(({ text }) => text)).toEqual(documents);
    expect(trace.spans.map(({ step }) => step).sort()).toEqual(['flow', 'model', 'retriever']);
    expect(scoreOf(trace, 'responded')).toMatchObject({ status: 'scored', value: 1, passed: true });
    expect(scoreOf(trace, 'context_overlap').value).toBeGreaterThan(0.8);
    expect(scoreOf(trace, 'tool_success')).toMatchObject({
      status: 'skipped',
      reason: expect.stringContaining('tool'),
    });
  });

  test('shows the spans of a trace with no root at once, and settles it later as incomplete', async () => {
    const [call, root] = flowSpans({ flow: 'late-root' });
    await server.send([call]);
    expect(await server.trace(call.traceId)).toMatchObject({
      evalCase: null,
      revision: 0,
      spans: [{ spanId: call.spanId }],
    });
    await server.idle();
    const orphan = await server.trace(call.traceId);
    expect(orphan).toMatchObject({ incomplete: true, revision: 1 });
    expect(textOf(orphan.evalCase.response)).toBe('We open at nine.');

    await server.settle([root]);
    expect(await server.trace(call.traceId)).toMatchObject({ incomplete: false, revision: 2, flow: 'late-root' });
    expect((await stats({ flow: orphan.flow })).traces).toBe(0);
    expect((await stats({ flow: 'late-root' })).traces).toBe(1);
  });

  test('takes a span with a remote parent as the top', async () => {
    const [call, root] = flowSpans();
    await server.settle([call, { ...root, parentSpanId: newId(8), flags: 0x301 }]);
    expect((await server.trace(root.traceId)).incomplete).toBe(false);
  });

  test('ends with the same cases and totals whatever the order, split and repeats', async () => {
    const deliveries = fc.array(fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 1 }), { maxLength: 4 });
    const property = fc.asyncProperty(deliveries, fc.boolean(), async (batches, pause) => {
      const flow = newId(4);
      const spans = [true, false].flatMap((error) => flowSpans({ flow, error, documents: ['We open at nine.'] }));
      const before = await server.client.getStatus();
      const rest = [0, 1, 2, 3, 4, 5].filter((i) => !batches.flat().includes(i));
      for (const batch of [...batches, rest]) {
        await server.send(batch.map((i) => spans[i]));
        if (pause) await new Promise((resolve) => setTimeout(resolve, 200));
      }
      await server.idle();
      expect(await server.client.getStatus()).toEqual({
        traces: before.traces + 2,
        spans: before.spans + 6,
        backlog: 0,
      });
      const { traces, errors, tokens, metrics } = await stats({ flow });
      expect({ traces, errors, tokens }).toEqual({ traces: 2, errors: 1, tokens: { input: 200, output: 40 } });
      expect(metrics.find(({ metric }) => metric === 'responded')).toMatchObject({ count: 2, mean: 0.5 });
      expect(textOf((await server.trace(spans[5].traceId)).evalCase.response)).toBe('We open at nine.');
    });
    await fc.assert(property, { seed: 7, numRuns: 6 });
  });

  test('lists a trace with no LLM work, and keeps it out of the statistics', async () => {
    const span = { traceId: newId(), spanId: newId(8), name: 'GET /health' };
    await server.settle([span], { 'service.name': 'plain' });
    const { traces } = await server.client.listTraces({ filter: { service: 'plain' } });
    expect(traces).toMatchObject([{ llm: false, scores: [] }]);
    expect(await stats({ service: 'plain' })).toMatchObject({ traces: 0, metrics: [] });
  });

  test('stores text and names that Postgres would refuse', async () => {
    const spans = flowSpans({
      flow: `a\0b${newId(4000)}`,
      prompt: 'nul \0 and half \ud83d',
      response: `${'a'.repeat(238)}🙂🙂 ${Array.from({ length: 150_000 }, (_, i) => `word${i}`).join(' ')}`,
      attributes: { 'session.id': newId(4000), 'tracegrade.metadata.__proto__': 'x\0' },
      startTimeUnixNano: '18446744073709551615',
    });
    await server.settle(spans);
    const trace = await server.trace(spans[0].traceId);
    expect(trace.failure).toBeNull();
    expect(textOf(trace.evalCase.prompt)).toBe('nul \uFFFD and half \uFFFD');
    expect(trace.flow).toMatch(/^a\uFFFDb[\da-f]{496}…$/);
    expect(Object.entries(trace.metadata)).toEqual([['__proto__', 'x\uFFFD']]);
  });

  test('marks a trace that cannot be processed, and carries on with the others in its lane', async () => {
    const good = Array.from({ length: 40 }, () => flowSpans({ flow: 'neighbour' }));
    const [corrupt, overflowing] = [flowSpans(), flowSpans()];
    await server.settle(corrupt);
    await sql`update fragments set body = '\\x0aff' where trace_id = ${corrupt[0].traceId}`.execute(server.db);
    // Stands in for any value that the database refuses.
    await sql`alter table traces add check (1 / (case when flow = 'refused' then 0 else 1 end) = 1)`.execute(server.db);
    await server.settle([...good.flat(), ...corrupt, overflowing[0], { ...overflowing[1], name: 'refused' }]);

    const { traces } = await server.client.listTraces({ filter: { flow: '(not processed)' } });
    expect(traces.map(({ traceId }) => traceId).sort()).toEqual([corrupt[0].traceId, overflowing[0].traceId].sort());
    expect(await server.trace(overflowing[0].traceId)).toMatchObject({ evalCase: null, failure: 'division by zero' });
    expect((await stats({ flow: 'neighbour' })).traces).toBe(40);
  });

  test('joins log records to their span, whichever comes first', async () => {
    const [traceId, spanId] = [newId(), newId(8)];
    const record = (eventName, body) => ({ traceId, spanId, eventName, timeUnixNano: '5', body: anyValue(body) });
    const logRecords = [
      record('gen_ai.user.message', { content: 'Hello?' }),
      record('gen_ai.choice', { index: 0, message: { content: 'Hello.' } }),
    ];
    await server.settle([{ traceId, spanId, name: 'chat', attributes: { 'gen_ai.operation.name': 'chat' } }]);
    for (const _retry of [1, 2])
      await server.post('/v1/logs', JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }));
    await server.idle();
    const { evalCase, logs } = await server.trace(traceId);
    expect([textOf(evalCase.prompt), textOf(evalCase.response), logs.length]).toEqual(['Hello?', 'Hello.', 2]);
  });

  test('logs nothing when all is well', () => expect(server.logged).toEqual([]));
});
