import { expect, onTestFinished, test } from 'vitest';
import { describeEngines } from '../../testing/databases.ts';
import { scoreOf, statsOf } from '../../testing/online.ts';
import { serverForSuite, startTestServer } from '../../testing/server.ts';
import { flowSpans, keyValues, newId } from '../../testing/spans.ts';

describeEngines('feedback and labels', (engine) => {
  const server = serverForSuite(() => ({ engine }));

  test('feedback may come before its trace, and an author may change their mind', async () => {
    const flow = newId(4);
    const spans = flowSpans({ flow });
    const { traceId } = spans[0];
    await server.client.addFeedback({ body: { traceId, name: 'helpful', value: true, author: 'u1' } });
    await server.settle(spans);
    expect(await statsOf(server, { flow }, 'feedback:helpful')).toMatchObject({ version: 'user', count: 1, mean: 1 });

    await server.client.addFeedback({
      body: { traceId, name: 'helpful', value: false, author: 'u1', comment: 'Stale' },
    });
    await server.idle();
    expect((await server.trace(traceId)).feedback).toMatchObject([{ value: false, comment: 'Stale', source: 'user' }]);
    expect(await statsOf(server, { flow }, 'feedback:helpful')).toMatchObject({ count: 1, mean: 0 });
    const { traces } = await server.client.listTraces({ filter: { flow, feedback: { helpful: { passed: false } } } });
    expect(traces).toHaveLength(1);
  });

  test("reports a metric's agreement with reviewers, and queues what is unlabelled", async () => {
    const flow = newId(4);
    const runs = [false, false, false, true, true, false].map((error) => flowSpans({ flow, error }));
    await server.settle(runs.flat());
    const ids = runs.map(([{ traceId }]) => traceId);
    for (const [i, value] of [true, true, false, false, true, true].entries()) {
      await server.client.addLabel({ body: { traceId: ids[i], name: 'responded', value } });
    }
    await server.client.deleteLabel({ params: { traceId: ids[5], name: 'responded' } });
    await server.client.addFeedback({ body: { traceId: ids[5], name: 'responded', value: false } });
    const [agreement] = (await server.client.getAgreement({ filter: { flow } })).metrics;
    expect(agreement).toMatchObject({
      metric: 'responded',
      confusion: { bothPass: 2, bothFail: 1, onlyJudgePasses: 1, onlyHumanPasses: 1 },
      agreement: { mean: 0.6 },
      kappa: { mean: expect.closeTo(1 / 6) },
    });
    expect(agreement.disagreements.map(({ traceId }) => traceId).sort()).toEqual([ids[2], ids[4]].sort());
    expect(await server.client.getReviewQueue({ filter: { flow }, query: { labelName: 'responded' } })).toEqual({
      traceIds: [ids[5]],
    });
  });

  test('takes in evaluation results from span events and from later log records', async () => {
    const flow = newId(4);
    const [call, root] = flowSpans({ flow });
    const result = (name, rest) => keyValues({ 'gen_ai.evaluation.name': name, ...rest });
    const event = {
      name: 'gen_ai.evaluation.result',
      attributes: result('relevance', { 'gen_ai.evaluation.score.value': 4 }),
    };
    await server.settle([{ ...call, events: [event] }, root]);
    const record = (attributes) => ({ traceId: root.traceId, spanId: root.spanId, eventName: event.name, attributes });
    const logRecords = [
      record(
        result('responded', { 'gen_ai.evaluation.score.label': 'fail', 'gen_ai.evaluation.explanation': 'Curt.' }),
      ),
      record(result('tone', { 'error.type': 'timeout' })),
    ];
    await server.post('/v1/logs', JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }));
    await server.idle();
    expect((await server.trace(root.traceId)).scores.filter(({ version }) => version === 'external')).toMatchObject([
      { metric: 'responded', value: 0, passed: false, explanation: 'Curt.' },
      { metric: 'tone', status: 'failed' },
      { metric: 'relevance', value: 4 },
    ]);
    const { metrics } = await server.client.getStats({ filter: { flow } });
    expect(
      metrics
        .filter(({ metric }) => metric === 'responded')
        .map(({ mean }) => mean)
        .sort(),
    ).toEqual([0, 1]);
  });
});

test('exports scores over OTLP, and never takes its own in again', async () => {
  const receiver = await startTestServer();
  onTestFinished(receiver.stop);
  const rules = [{ name: 'all', metrics: ['exact_match'] }];
  const sender = await startTestServer({ config: { rules, exportScores: { endpoint: receiver.url } } });
  onTestFinished(sender.stop);
  const spans = flowSpans({ attributes: { 'tracegrade.reference': '"We open at ten."' } });
  const { traceId, spanId } = spans.at(-1);
  await Promise.all([sender.settle(spans), receiver.settle(spans)]);
  const exported = async () =>
    (await receiver.trace(traceId)).logs.find(
      ({ attributes }) => attributes['gen_ai.evaluation.name'] === 'exact_match',
    );
  await expect.poll(exported).toMatchObject({
    spanId,
    eventName: 'gen_ai.evaluation.result',
    attributes: { 'gen_ai.evaluation.score.value': 0, 'gen_ai.evaluation.score.label': 'fail' },
  });
  expect(scoreOf(await receiver.trace(traceId), 'exact_match')).toBeUndefined();

  const scraped = await (await fetch(`${sender.url}/metrics`)).text();
  expect(scraped).toContain('tracegrade_traces 1\n');
  expect(scraped).toContain('tracegrade_score_mean{metric="exact_match",version="1"} 0\n');
  expect(scraped).toContain('tracegrade_ingest_requests_total{outcome="stored"} 1\n');
});
