import { sql } from 'kysely';
import { afterEach, expect, test } from 'vitest';
import { JUDGE_MARKER } from '../../../model/judge.ts';
import { describeEngines } from '../../../testing/databases.ts';
import { judgeForSuite, ruleForNewFlow, scoreOf, statsOf } from '../../../testing/online.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans, newId } from '../../../testing/spans.ts';
import { drawOf } from '../../stats/sampling.ts';

describeEngines('rules', (engine) => {
  const judge = judgeForSuite();
  const server = serverForSuite(() => ({ engine, config: { judge: judge.config } }));
  afterEach(() => {
    judge.respond = undefined;
  });
  const many = (count, options) =>
    Array.from({ length: count }, (_, i) =>
      flowSpans({
        response: `Answer ${newId(4)} in ${options.flow}.`,
        ...options,
        ...options.each?.(i),
        each: undefined,
      }),
    );
  const stateOf = async (spans, rule) =>
    (await server.trace(spans[0].traceId)).rules.find((outcome) => outcome.rule === rule);
  const named = (name) => ({ params: { name } });

  test('judges a matching trace once, and records how', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['SAFETY'] });
    const [[spans], [other]] = [many(1, { flow }), many(1, { flow: 'other' })];
    await server.settle([...spans, ...other]);
    await server.settle(spans);
    const trace = await server.trace(spans[0].traceId);
    expect(scoreOf(trace, 'safety')).toMatchObject({ value: 1, rule: flow, probability: 1, usage: { calls: 1 } });
    expect(scoreOf(trace, 'responded').value).toBe(1);
    expect(trace.supersededScores).toEqual([]);
    expect(judge.callsAbout(flow)).toHaveLength(1);
    expect(await stateOf(other, flow)).toMatchObject({ state: 'filtered_out' });
    expect(await server.client.getRule(named(flow))).toMatchObject({
      metrics: ['safety'],
      budget: { callsPerDay: 1000 },
      today: { calls: 1 },
    });
    expect((await server.client.listTraces({ filter: { flow, score: { safety: { min: 1 } } } })).traces).toHaveLength(
      1,
    );
  });

  test('replaces a score when a late span changes what was judged, and keeps the old one', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['faithfulness', 'safety'] });
    const [search, call, root] = flowSpans({ flow, documents: ['We open at nine.'], response: `Nine, in ${flow}.` });
    await server.settle([call, root]);
    expect(
      (await server.trace(root.traceId)).rules.filter(({ rule }) => rule === flow).map(({ state }) => state),
    ).toEqual(['missing_field', 'scored']);
    await server.settle([search]);
    const trace = await server.trace(root.traceId);
    expect(scoreOf(trace, 'faithfulness').status).toBe('scored');
    expect(trace.supersededScores.map(({ score }) => [score.metric, score.status])).toEqual([
      ['faithfulness', 'skipped'],
    ]);
    expect(await statsOf(server, { flow }, 'faithfulness')).toMatchObject({ count: 1, skipped: 0, waiting: 0 });
    expect(await statsOf(server, { flow }, 'safety')).toMatchObject({ count: 1 });
  });

  test('samples by hash, always takes errors, and weighs the estimate', async () => {
    const flow = await ruleForNewFlow(server, {
      metrics: ['exact_match'],
      sample: { rate: 0.2, always: { error: true } },
    });
    const attributes = { 'tracegrade.reference': '"We open at nine."' };
    const traces = many(200, { flow, attributes, response: 'We open at nine.', each: (i) => ({ error: i < 20 }) });
    await server.settle(traces.flat());
    const drawn = traces.slice(20).filter(([{ traceId }]) => drawOf(traceId) < 0.2);
    expect(await statsOf(server, { flow }, 'exact_match')).toMatchObject({
      count: drawn.length,
      skipped: 20,
      unsampled: 180 - drawn.length,
      noChance: 0,
    });
    expect(scoreOf(await server.trace(drawn[0][0].traceId), 'exact_match').probability).toBe(0.2);
    expect(scoreOf(await server.trace(traces[0][0].traceId), 'exact_match').probability).toBe(1);
    expect(
      await stateOf(
        traces.slice(20).find((spans) => !drawn.includes(spans)),
        flow,
      ),
    ).toMatchObject({ state: 'not_sampled' });
    const { noChance, noChanceByFlow } = await statsOf(server, {}, 'exact_match');
    expect(noChanceByFlow).toContainEqual({ flow: 'other', traces: 1 });
    expect(noChance).toBe((await server.client.getStats()).traces - 200);
  });

  test("takes the highest probability where rules overlap, times the app's own", async () => {
    const flow = await ruleForNewFlow(server, { sample: { rate: 0.3 } });
    await server.client.createRule({
      body: { name: `${flow}b`, filter: { flow }, metrics: ['safety'], sample: { rate: 0.6 } },
    });
    const traces = many(30, { flow, traceState: 'vendor=x,ot=th:c' });
    await server.settle(traces.flat());
    const drawn = traces.filter(([{ traceId }]) => drawOf(traceId) < 0.6);
    expect(judge.callsAbout(flow)).toHaveLength(drawn.length);
    for (const [{ traceId }] of drawn) expect(scoreOf(await server.trace(traceId), 'safety').probability).toBe(0.15);
  });

  test('weighs default scores by upstream sampling', async () => {
    const flow = newId(4);
    await server.settle([...flowSpans({ flow, traceState: 'ot=th:c' }), ...flowSpans({ flow, error: true })]);
    expect(await statsOf(server, { flow }, 'responded')).toMatchObject({ count: 2, mean: 0.8 });
  });

  test('sees a rare flow through its floor', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['regex'], sample: { rate: 0, floorPerFlow: 5 } });
    await server.settle(many(5, { flow }).flat());
    expect(await statsOf(server, { flow }, 'regex')).toMatchObject({ skipped: 5, unsampled: 0 });
    await server.settle(many(100, { flow }).flat());
    expect((await statsOf(server, { flow }, 'regex')).unsampled).toBeGreaterThan(60);
  });

  test('keeps the floor of a rare flow while a busy one lowers the rate', async () => {
    const [service, rare] = [newId(4), newId(4)];
    const rule = { filter: { service }, sample: { rate: 1, floorPerFlow: 2 }, budget: { callsPerDay: 1000 } };
    const name = await ruleForNewFlow(server, rule);
    await sql`insert into rule_demand select ${name}, date_bin('1 hour', now(), 'epoch') - n * interval '1 hour', 1e12
      from generate_series(23, 24) n`.execute(server.db);
    await server.settle(many(2, { flow: rare }).flat(), { 'service.name': service });
    expect((await server.client.getRule(named(name))).rateShare).toBeLessThan(0.1);
    expect(await statsOf(server, { flow: rare }, 'safety')).toMatchObject({ count: 2, unsampled: 0 });
  });

  test('does not score or count a default metric twice', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['responded'] });
    const [spans] = many(1, { flow });
    await server.settle(spans);
    const { scores } = await server.trace(spans[0].traceId);
    expect(scores.filter(({ metric }) => metric === 'responded')).toHaveLength(1);
    expect(await statsOf(server, { flow }, 'responded')).toMatchObject({ count: 1 });
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'scored' });
  });

  test('scores a session whose names the database would refuse', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['responded'], scope: 'session', sessionQuietSeconds: 0 });
    await server.settle(flowSpans({ flow, attributes: { 'session.id': flow, 'user.id': 'a\0' } }));
    expect(await statsOf(server, { flow }, 'responded@session')).toMatchObject({ count: 1 });
  });

  test('scores a trace that a late span moves to another session', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['responded'], scope: 'session', sessionQuietSeconds: 0 });
    const [call, root] = flowSpans({ flow, attributes: { 'session.id': flow } });
    await server.settle([call, root]);
    await server.settle([
      { ...root, endMs: root.endMs + 1, attributes: { ...root.attributes, 'session.id': `${flow}b` } },
    ]);
    expect((await server.client.getSession({ params: { sessionId: `${flow}b` } })).scores).toHaveLength(1);
    expect(await statsOf(server, { flow }, 'responded@session')).toMatchObject({ count: 1 });
  });

  test('leaves out of the backlog the jobs of a rule that can no longer run', async () => {
    judge.respond = () => ({ status: 401 });
    const flow = await ruleForNewFlow(server);
    await server.settle(many(1, { flow }).flat());
    await sql`update rules set paused = null, definition = replace(definition::text, 'safety', 'gone')::json
      where name = ${flow}`.execute(server.db);
    await server.idle();
    expect(await server.client.getRule(named(flow))).toMatchObject({
      paused: expect.stringContaining('gone'),
      waiting: 1,
    });
  });

  test('gives up a job that never ends', async () => {
    judge.respond = () => ({ status: 401 });
    const flow = await ruleForNewFlow(server);
    const [spans] = many(1, { flow });
    await server.settle(spans);
    await expect
      .poll(async () => {
        const stuck = sql`update jobs set attempts = 10 where rule = ${flow} and lease is null returning rule`;
        return (await stuck.execute(server.db)).rows;
      })
      .toHaveLength(1);
    await server.client.resumeRule(named(flow));
    await server.idle();
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'failed', reason: expect.stringContaining('Given up') });
  });

  test.each([{ callsPerDay: 7 }, { usdPerDay: 0.006 }])('never spends more than %o', async (budget) => {
    const flow = await ruleForNewFlow(server, { budget, sample: { rate: 1, always: {} } });
    const traces = many(budget.usdPerDay ? 3 : 30, { flow });
    await server.settle(traces.flat());
    const { today } = await server.client.getRule(named(flow));
    expect(judge.callsAbout(flow)).toHaveLength(today.calls);
    if (budget.usdPerDay) return expect([today.calls, today.usd > 0 && today.usd < 0.006]).toEqual([3, true]);
    expect(today.calls).toBe(7);
    expect(await statsOf(server, { flow }, 'safety')).toMatchObject({ count: 7, noChance: 23, waiting: 0 });
    const states = await Promise.all(traces.map((spans) => stateOf(spans, flow)));
    expect(states.filter(({ state }) => state === 'over_budget')).toHaveLength(23);
  });

  test('pauses on a bad key, and takes up its jobs when resumed', async () => {
    judge.respond = () => ({ status: 401 });
    const flow = await ruleForNewFlow(server);
    const [spans] = many(1, { flow });
    await server.settle(spans);
    expect((await server.client.getRule(named(flow))).paused).toMatch(/401|key/);
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'waiting', reason: expect.stringContaining('paused') });
    judge.respond = undefined;
    await server.client.resumeRule(named(flow));
    await server.idle();
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'scored' });
  });

  test('fails a score that the database refuses, and stores the others', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['exact_match', 'rouge_1'] });
    const refused = sql.raw(`rule = '${flow}' and metric = 'rouge_1' and score ->> 'status' = 'scored'`);
    await sql`alter table scores add check (1 / (case when ${refused} then 0 else 1 end) = 1)`.execute(server.db);
    const spans = flowSpans({ flow, attributes: { 'tracegrade.reference': '"We open at nine."' } });
    await server.settle(spans);
    const trace = await server.trace(spans[0].traceId);
    expect(scoreOf(trace, 'exact_match').value).toBe(1);
    expect(scoreOf(trace, 'rouge_1')).toMatchObject({ status: 'failed', reason: expect.stringContaining('be stored') });
  });

  test('counts a failing judge as failed, never as 0, and asks again only in a backfill', async () => {
    judge.respond = () => ({ status: 500 });
    const flow = await ruleForNewFlow(server);
    const [spans] = many(1, { flow });
    await server.settle(spans);
    expect(await statsOf(server, { flow }, 'safety')).toMatchObject({ count: 0, failed: 1, mean: null });
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'failed' });

    judge.respond = undefined;
    await server.client.reprocessTraces({ body: { filter: { flow } } });
    await server.client.addFeedback({ body: { traceId: spans[0].traceId, name: 'helpful', value: true } });
    await server.idle();
    expect(judge.callsAbout(flow)).toHaveLength(1);
    await server.client.backfillRule({ ...named(flow), body: {} });
    await server.idle();
    expect(scoreOf(await server.trace(spans[0].traceId), 'safety')).toMatchObject({ value: 1, probability: 1 });
  });

  test('keeps ingest and free metrics going while the judge hangs, and drops a result that a late span outdated', async () => {
    let release = () => {};
    const gate = new Promise((resolve) => {
      release = resolve;
    });
    judge.respond = () => gate;
    const flow = await ruleForNewFlow(server, { metrics: ['safety', 'exact_match'] });
    const [call, root] = flowSpans({
      flow,
      response: `First in ${flow}.`,
      attributes: { 'tracegrade.reference': '"x"' },
    });
    await server.send([call, root]);
    await expect.poll(() => judge.callsAbout(flow).length).toBe(1);
    await expect.poll(async () => scoreOf(await server.trace(root.traceId), 'exact_match')?.value).toBe(0);

    const [, later] = flowSpans({
      flow,
      traceId: root.traceId,
      response: `Second in ${flow}.`,
      startMs: root.startMs,
      durationMs: 1001,
    });
    await server.send([{ ...later, spanId: root.spanId }]);
    await expect.poll(() => judge.callsAbout(flow).length).toBe(2);
    release();
    await server.idle();
    const trace = await server.trace(root.traceId);
    expect(scoreOf(trace, 'safety').exchanges[0].user).toContain('Second');
    expect(trace.supersededScores.map(({ score }) => score.metric)).not.toContain('safety');
  });

  test("never judges a judge's own call, or an evaluation run", async () => {
    const flow = await ruleForNewFlow(server);
    const [call, root] = flowSpans({ flow, response: flow });
    call.attributes['gen_ai.system_instructions'] = JSON.stringify([
      { type: 'text', content: `${JUDGE_MARKER} Rate it.` },
    ]);
    const ofRun = flowSpans({
      flow,
      response: flow,
      attributes: { 'tracegrade.evaluation': true, 'tracegrade.label': flow },
    });
    await server.settle([call, root, ...ofRun]);
    expect(judge.callsAbout(flow)).toEqual([]);
    expect((await server.client.getStats({ filter: { flow } })).traces).toBe(0);
    expect((await server.client.getStats({ filter: { label: flow } })).traces).toBe(1);
  });

  test('scores a named step on its own input and output', async () => {
    const flow = await ruleForNewFlow(server, { metrics: ['retrieved'], scope: { step: 'search' } });
    const spans = flowSpans({ flow, documents: [] });
    await server.settle([...spans, ...flowSpans({ flow })]);
    expect(scoreOf(await server.trace(spans[0].traceId), 'retrieved@step:search')).toMatchObject({
      value: 0,
      spanId: spans[0].spanId,
    });
    expect(await statsOf(server, { flow }, 'retrieved@step:search')).toMatchObject({ count: 1, noChance: null });
  });

  test('gives a session one current score, and gives a turn its earlier ones', async () => {
    const flow = await ruleForNewFlow(server, {
      metrics: ['multi_turn_safety'],
      scope: 'session',
      sessionQuietSeconds: 1,
    });
    await server.client.createRule({
      body: { name: `${flow}turn`, filter: { flow }, metrics: ['multi_turn_chat_quality'] },
    });
    const turn = (i) =>
      flowSpans({
        flow,
        prompt: `Question ${i}?`,
        startMs: Date.now() - 9000 + i * 1000,
        attributes: { 'session.id': flow },
      });
    const turns = [1, 2, 3].map(turn);
    await server.settle([...turns[0], ...turns[1]]);
    await server.settle(turns[2]);
    const session = await server.client.getSession({ params: { sessionId: flow } });
    expect(session.turns.map(({ trace }) => trace.prompt)).toEqual(['Question 1?', 'Question 2?', 'Question 3?']);
    expect(session.scores).toMatchObject([{ metric: 'multi_turn_safety@session', status: 'scored' }]);
    expect(session.scores[0].exchanges[0].user).toMatch(/Question 1.*Question 2.*Question 3/s);
    expect((await statsOf(server, { flow }, 'multi_turn_safety@session')).count).toBe(1);
    expect(scoreOf(await server.trace(turns[1][0].traceId), 'multi_turn_chat_quality').exchanges[0].user).toContain(
      'Question 1?',
    );
    expect((await server.client.listSessions({ filter: { flow } })).sessions).toMatchObject([
      { sessionId: flow, traces: 3, prompt: 'Question 3?' },
    ]);
  });

  test('previews, tries and backfills, and reprocessing spends nothing', async () => {
    const flow = `flow${newId(4)}`;
    const traces = many(12, { flow });
    await server.settle(traces.flat());
    const rule = { name: flow, filter: { flow }, metrics: ['safety'] };
    const preview = await server.client.previewRule({
      body: { ...rule, sample: { rate: 0.5 }, budget: { callsPerDay: 3 } },
    });
    expect(preview).toMatchObject({ matched: 12, sampled: 6, calls: 6, rateShare: 0.5 });
    expect(preview.costUsd).toBeGreaterThan(0);
    const { results } = await server.client.tryRule({ body: rule, query: { limit: 2 } });
    expect(results.map(({ scores }) => scores[0].value)).toEqual([1, 1]);

    await server.client.createRule({ body: rule });
    await server.client.reprocessTraces({ body: { filter: { flow } } });
    await server.idle();
    expect(await stateOf(traces[0], flow)).toMatchObject({ state: 'not_applied' });
    const { id } = await server.client.backfillRule({ ...named(flow), body: {} });
    await server.idle();
    expect(await server.client.getTask({ params: { id } })).toMatchObject({ status: 'done', done: 12, jobs: 0 });
    expect((await statsOf(server, { flow }, 'safety')).count).toBe(12);
    const calls = judge.callsAbout(flow).length;
    await server.client.deleteRule(named(flow));
    await server.client.reprocessTraces({ body: { filter: { flow } } });
    await server.idle();
    expect([(await statsOf(server, { flow }, 'safety')).count, judge.callsAbout(flow).length]).toEqual([12, calls]);
  });

  test('lets a backfill wait for budget, and cancels what is left', async () => {
    const flow = `flow${newId(4)}`;
    await server.settle(many(10, { flow }).flat());
    const rule = { name: flow, filter: { flow }, metrics: ['safety'] };
    await server.client.createRule({ body: { ...rule, budget: { callsPerDay: 3 } } });
    const task = { params: await server.client.backfillRule({ ...named(flow), body: {} }) };
    await server.idle();
    expect(await server.client.getTask(task)).toMatchObject({ status: 'running', jobs: 7 });
    await server.client.replaceRule({ ...named(flow), body: { ...rule, budget: { callsPerDay: 5 } } });
    await server.idle();
    expect(await server.client.cancelTask(task)).toMatchObject({ status: 'cancelled' });
    await server.idle();
    expect(await statsOf(server, { flow }, 'safety')).toMatchObject({ count: 5, waiting: 0, noChance: 5 });
  });

  test('judges a trace when feedback makes it match', async () => {
    const flow = await ruleForNewFlow(server, {
      sample: { rate: 0, always: { feedback: { helpful: { passed: false } } } },
    });
    const [spans] = many(1, { flow });
    await server.settle(spans);
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'not_sampled' });
    await server.client.addFeedback({ body: { traceId: spans[0].traceId, name: 'helpful', value: false } });
    await server.idle();
    expect(await stateOf(spans, flow)).toMatchObject({ state: 'scored' });
  });

  test.each([
    [{ metrics: ['safty'] }, /Did you mean "safety"/],
    [{ metrics: ['safety'], sample: { rate: 2 } }, /sample.rate/],
    [{ metrics: ['safety'], filter: { flw: 'x' } }, /flw/],
    [{ metrics: ['semantic_similarity'] }, /No embedder is configured/],
    [{ metrics: ['safety'], filter: { score: { faithfulness: { max: 1 } } } }, /cannot filter on faithfulness/],
  ])('refuses %j', async (rule, message) => {
    await expect(server.client.createRule({ body: { name: 'bad', ...rule } })).rejects.toMatchObject({
      status: 400,
      message: expect.stringMatching(message),
    });
  });
});
