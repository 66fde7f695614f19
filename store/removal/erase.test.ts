import { EventEmitter, once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCli } from '../../testing/cli.ts';
import { describeEngines } from '../../testing/databases.ts';
import { judgeForSuite, ruleForNewFlow, scoreOf, statsOf } from '../../testing/online.ts';
import { serverForSuite, startTestServer } from '../../testing/server.ts';
import { flowSpans, newId } from '../../testing/spans.ts';
import { tablesHolding } from '../../testing/tables.ts';
import { storedAnswers } from '../experiments/model-answers.ts';
import { finishLease, laneOf, leaseLane } from '../queue/lanes.ts';

const idOf = (spans) => spans[0].traceId;
const newWord = () => `word${newId(6)}`;

describeEngines('deleting', (engine) => {
  const judge = judgeForSuite();
  const server = serverForSuite(() => ({ engine, config: { judge: judge.config } }));
  const remove = (body) => server.client.deleteTraces({ body });
  const expectGone = (spans) => expect(server.trace(idOf(spans))).rejects.toMatchObject({ status: 404 });
  const holding = (text) => tablesHolding(server.db, text);

  test('leaves only a tombstone, and the totals as if the trace had never come', async () => {
    const [flow, secret] = [await ruleForNewFlow(server), newWord()];
    const totals = () => Promise.all([server.client.getStatus(), server.client.getStats({ filter: { flow } })]);
    await server.settle(flowSpans({ flow }));
    const before = await totals();
    const spans = flowSpans({ flow, prompt: secret, durationMs: 7000 });
    const traceId = idOf(spans);
    await server.settle(spans);
    await server.client.addFeedback({ body: { traceId, name: 'thumbs', value: false, comment: secret } });
    await storedAnswers(server.db).set(newId(), secret);
    await server.idle();
    expect(await holding(secret)).toEqual(['fragments', 'trace_texts', 'scores', 'feedback', 'model_answers']);

    expect(await remove({ traceIds: [traceId, newId()] })).toEqual({ deleted: 1, datasets: [], runs: [] });
    await expectGone(spans);
    expect(await holding(secret)).toEqual([]);
    expect(await holding(traceId)).toEqual(['tombstones']);
    const [status, { costUsd, ...stats }] = await totals();
    expect([status, { ...stats, costUsd: expect.closeTo(costUsd, 12) }]).toEqual(before);

    await server.send(spans);
    await expectGone(spans);
    await server.client.addFeedback({ body: { traceId, name: 'thumbs', value: true, comment: secret } });
    await server.idle();
    expect(await holding(secret)).toEqual([]);
    expect(await server.client.getStatus()).toEqual(status);
  });

  test.each([
    ['userId', 'user.id'],
    ['sessionId', 'session.id'],
  ])('by %s takes what has begun, settled or not, and nothing else', async (key, attribute) => {
    const [flow, id, secret] = [newWord(), newWord(), newWord()];
    const theirs = (options) => flowSpans({ flow, prompt: secret, attributes: { [attribute]: id }, ...options });
    const [[call, root], buffered] = [theirs(), theirs()];
    await server.settle([...Array.from({ length: 20 }, () => theirs()).flat(), ...flowSpans({ flow }), call]);
    await server.send(theirs());
    expect((await remove({ [key]: id })).deleted).toBe(21);
    await server.settle([root, ...buffered]);
    expect([...(await holding(secret)), ...(await holding(id))]).toEqual([]);
    expect((await server.client.getStats({ filter: { flow } })).traces).toBe(1);

    await server.settle(theirs({ startMs: Date.now() }));
    expect((await server.client.listTraces({ filter: { [key]: id } })).traces).toHaveLength(1);
  });

  test('takes a trace that is still waiting for its root', async () => {
    const [call] = flowSpans({ prompt: newWord() });
    await server.send([call]);
    expect((await remove({ traceIds: [call.traceId] })).deleted).toBe(1);
    await server.idle();
    expect(await holding(call.traceId)).toEqual(['tombstones']);
  });

  test('keeps a batch that was planned earlier from committing', async () => {
    const traceId = newId();
    const lease = await vi.waitUntil(() => leaseLane(server.db, laneOf(traceId)), { timeout: 30_000 });
    await remove({ traceIds: [traceId] });
    const write = vi.fn();
    await finishLease(server.db, lease, write);
    expect(write).not.toHaveBeenCalled();
  });

  /** Rules come once all turns have settled, so that each is judged with its whole history. */
  async function judgedSession(prompts, ...rules) {
    const flow = newWord();
    const turns = prompts.map((prompt, i) =>
      flowSpans({ flow, prompt, startMs: Date.now() - 9000 + i * 1000, attributes: { 'session.id': flow } }),
    );
    await server.settle(turns.flat());
    for (const rule of rules) {
      const name = newWord();
      await server.client.createRule({ body: { name, filter: { flow }, ...rule } });
      await server.client.backfillRule({ params: { name }, body: {} });
    }
    return { flow, turns };
  }

  test('strips a turn from the scores that saw it as history, and keeps their values', async () => {
    const secret = newWord();
    const { flow, turns } = await judgedSession(
      ['Hello', 'And?', secret, 'Bye'],
      { metrics: ['multi_turn_safety'], scope: 'session', sessionQuietSeconds: 1 },
      { metrics: ['multi_turn_chat_quality', 'safety'] },
    );
    await server.idle();
    expect(JSON.stringify(await server.trace(idOf(turns[3])))).toContain(secret);

    await remove({ traceIds: [idOf(turns[2])] });
    expect(await holding(secret)).toEqual([]);
    const [earlier, last] = await Promise.all([turns[1], turns[3]].map((spans) => server.trace(idOf(spans))));
    expect(scoreOf(last, 'multi_turn_safety@session')).toMatchObject({
      value: 1,
      explanation: expect.stringContaining('deleted trace'),
    });
    expect(scoreOf(last, 'safety').exchanges).toHaveLength(1);
    expect(scoreOf(earlier, 'multi_turn_chat_quality').exchanges).toHaveLength(1);
    expect((await statsOf(server, { flow }, 'multi_turn_chat_quality')).count).toBe(2);
  });

  test('drops the answers of judges that were reading the trace', async () => {
    const secret = newWord();
    const events = new EventEmitter();
    const deleted = once(events, 'deleted').then(() => undefined);
    judge.respond = () => deleted;
    const { turns } = await judgedSession(['Hello', secret, 'Bye'], { metrics: ['multi_turn_chat_quality'] });
    await expect.poll(() => judge.callsAbout(secret)).toHaveLength(2);
    await remove({ traceIds: [idOf(turns[1])] });
    events.emit('deleted');
    await server.idle();
    expect(await holding(secret)).toEqual([]);
    expect(scoreOf(await server.trace(idOf(turns[2])), 'multi_turn_chat_quality').exchanges).toHaveLength(1);
  });

  test('names the datasets that keep a copy', async () => {
    const [spans, name] = [flowSpans(), newWord()];
    await server.settle(spans);
    await server.client.createDataset({ body: { name } });
    await server.client.addTraces({ params: { name }, body: { traceIds: [idOf(spans)] } });
    expect((await remove({ traceIds: [idOf(spans)] })).datasets).toEqual([name]);
  });

  test.each([{}, { userId: '' }, { userId: 'a', sessionId: 'b' }, { traceIds: ['x'] }, { flow: 'chat' }])(
    'refuses %j',
    (body) => expect(remove(body)).rejects.toMatchObject({ status: 400 }),
  );
});

test('traces:delete asks first, unless forced', async () => {
  const server = await startTestServer();
  onTestFinished(server.stop);
  const [ada, other] = [flowSpans({ attributes: { 'user.id': 'ada' } }), flowSpans()];
  await server.settle([...ada, ...other]);
  const run = (args, input) => runCli(['traces:delete', '--url', server.url, ...args], { input });
  expect(await run(['--user', 'ada'], '')).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect(await run(['--user', 'ada'], 'y\n')).toMatchObject({ code: 0, stdout: 'Deleted 1 trace.\n' });
  expect(await run([idOf(other), '--force'])).toEqual({ code: 0, stdout: 'Deleted 1 trace.\n', stderr: '' });
  expect((await server.client.getStatus()).traces).toBe(0);
});
