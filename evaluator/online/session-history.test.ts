import { expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import { describeEngines } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';
import { extract } from '../runs/stored/extract.ts';

describeEngines('histories from sessions', (engine) => {
  const server = serverForSuite(() => ({ engine }));

  test('each case gets the ten turns before it of its own session and user, across pages and equal times', async () => {
    const start = Date.now() - 600_000;
    const turns = Array.from({ length: 150 }, (_, at) => ({
      traceId: (at + 1).toString(16).padStart(32, '0'),
      startMs: start + 1000 * Math.floor(at / 8),
      prompt: `Question ${at}`,
      response: `Answer ${at}`,
      attributes: { 'session.id': `s${at % 2}`, 'user.id': `u${at % 3}` },
    }));
    await server.settle(turns.flatMap((turn) => flowSpans(turn)));
    const histories = [];
    for await (const { reconstruction } of extract(server.db, { filter: {} })) {
      histories.unshift(reconstruction.evalCase.conversation_history.map(textOf));
    }
    const before = (at) => turns.slice(0, at).filter((_, other) => other % 6 === at % 6);
    expect(histories).toEqual(
      turns.map((_, at) =>
        before(at)
          .slice(-10)
          .flatMap(({ prompt, response }) => [prompt, response]),
      ),
    );
  });

  test('an export gives the earlier turns unless it is asked for only what the trace recorded', async () => {
    const attributes = { 'session.id': 'exported' };
    const startMs = Date.now() - 60_000;
    await server.settle(
      [0, 1].flatMap((at) => flowSpans({ startMs: startMs + at, prompt: `Q${at}`, response: `A${at}`, attributes })),
    );
    const historyOf = async (ownHistory) => {
      const response = await server.client.exportCases({
        filter: { sessionId: 'exported' },
        query: { limit: 1, ownHistory },
      });
      return (await response.json()).evalCase.conversation_history.map(textOf);
    };
    expect([await historyOf(false), await historyOf(true)]).toEqual([['Q0', 'A0'], []]);
  });
});
