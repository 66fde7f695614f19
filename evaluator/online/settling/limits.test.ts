import { sql } from 'kysely';
import { describe, expect, test, vi } from 'vitest';
import { laneOf } from '../../../store/queue/lanes.ts';
import { forgetUnusedNames } from '../../../store/traces/names.ts';
import { describeEngines } from '../../../testing/databases.ts';
import { databaseForTest, PATIENT, serveForTest } from '../../../testing/faults.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans, newId } from '../../../testing/spans.ts';
import { MAX_TRACE_RECORDS } from '../trace-chunks.ts';
import { MAX_NAMES } from './name-limit.ts';

describeEngines('names', (engine) => {
  const server = serverForSuite(() => ({ engine }));

  test('past the limit are counted together, until unused ones are forgotten', async () => {
    await sql`insert into names (dimension, name)
      select 'flow', 'order ' || generate_series(1, ${MAX_NAMES - 1})`.execute(server.db);
    const flowsOf = async (...flows) => {
      const traces = flows.map((flow) => flowSpans({ flow }));
      await server.settle(traces.flat());
      return Promise.all(traces.map(async ([{ traceId }]) => (await server.trace(traceId)).flow));
    };
    expect(await flowsOf('last')).toEqual(['last']);
    expect(await flowsOf('order 7', 'last', 'a', 'b')).toEqual([
      'order 7',
      'last',
      ...Array(2).fill('(too many names)'),
    ]);
    expect((await server.client.getStats({ filter: { flow: '(too many names)' } })).traces).toBe(2);
    expect(server.logged).toMatchObject([{ level: 'warn', message: expect.stringContaining('50000 flow names') }]);

    await sql`update names set seen_at = now() - interval '8 days'`.execute(server.db);
    await forgetUnusedNames(server.db);
    expect(await flowsOf('a')).toEqual(['a']);
  });
});

describe('a trace', () => {
  const server = serverForSuite();

  test('with too many spans is marked, and can still be opened', PATIENT, async () => {
    const [call, root] = flowSpans();
    const { traceId, spanId: parentSpanId } = root;
    const idOf = (at) => (at + 1).toString(16).padStart(16, '0');
    const steps = Array.from({ length: MAX_TRACE_RECORDS - 1 }, (_, at) => ({
      traceId,
      parentSpanId,
      spanId: idOf(at),
    }));
    await server.settle([...steps, call, root]);
    expect(await server.trace(traceId)).toMatchObject({
      failure: 'the trace is over the limit of 100,000 spans and log records',
      spans: [],
    });
  });
});

test('a trace that uses up the memory is marked, and its lane goes on', PATIENT, async () => {
  const { flags } = await databaseForTest('embedded');
  const start = () => serveForTest(flags, { env: { NODE_OPTIONS: '--max-old-space-size=128' } });
  let server = await start();
  // Three bytes become an object of fifty.
  const attributes = { 'gen_ai.input.messages': `[${'{},'.repeat(3_000_000)}{}]` };
  const heavy = flowSpans({ attributes });
  const { traceId } = heavy[0];
  const neighbour = Array.from({ length: 500 }, () => newId()).find((id) => laneOf(id) === laneOf(traceId));
  await server.send([...heavy, ...flowSpans({ traceId: neighbour })]);

  const settled = async () => {
    // V8 cannot always end only the thread, and then a supervisor starts the process again.
    if (server.child.signalCode) server = await start();
    expect(await server.client.getStatus()).toMatchObject({ traces: 2, backlog: 0 });
  };
  await vi.waitFor(settled, { timeout: 150_000, interval: 250 });
  expect((await server.trace(traceId)).failure).toContain('most likely out of memory');
  expect(await server.trace(neighbour)).toMatchObject({ failure: null, flow: 'chat' });
});
