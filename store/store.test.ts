import fc from 'fast-check';
import { sql } from 'kysely';
import { expect, test, vi } from 'vitest';
import { textOf } from '../model/content.ts';
import { describeEngines } from '../testing/databases.ts';
import { serverForSuite } from '../testing/server.ts';
import { flowSpans, newId } from '../testing/spans.ts';
import { runCopies } from './connection/copy.ts';
import { copyOf } from './connection/copy-format.ts';
import { finishLease, leaseLane, releaseAllLanes, renewLease } from './queue/lanes.ts';
import { createPartition, dropPartition, listPartitions } from './queue/partitions.ts';

describeEngines('the store', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  const run = async (text) => (await sql.raw(text).execute(server.db)).rows;

  test('makes a missing partition when spans arrive', async () => {
    const days = await listPartitions(server.db);
    for (const day of days) await dropPartition(server.db, day);
    await server.settle(flowSpans());
    expect(await listPartitions(server.db)).toHaveLength(2);
  });

  test.each(['waiting', 'settled'])('joins spans to a trace that was %s before midnight', async (state) => {
    const [child, root] = flowSpans({ prompt: 'Is it tomorrow?' });
    await (state === 'settled' ? server.settle([child]) : server.send([child]));
    const [{ day }] = await run(`select to_char(now() at time zone 'UTC' - interval '1 day', 'YYYY-MM-DD') as day`);
    await createPartition(server.db, day);
    const [late, its] = [`'${day} 23:59:59.9999+00'`, `trace_id = '${child.traceId}'`];
    await run(`select from lanes for update;
      update fragments set arrived_at = ${late} where ${its};
      update notes set arrived_at = ${late} where '${child.traceId}' = any(trace_ids);
      update waiting_traces set since = ${late} where ${its};
      update traces set first_arrived_at = ${late}, last_arrived_at = ${late} where ${its}`);
    await server.settle([root]);
    const trace = await server.trace(child.traceId);
    expect([trace.spans.length, trace.incomplete, textOf(trace.evalCase.prompt)]).toEqual([
      2,
      false,
      'Is it tomorrow?',
    ]);
  });

  test('pages through traces that started at the same time, each once', async () => {
    const startMs = Date.now() - 5000;
    const traces = Array.from({ length: 25 }, (_, at) => flowSpans({ flow: 'tied', startMs: startMs + (at % 2) }));
    await server.settle(traces.flat());
    const paged = await server.allTraces({ flow: 'tied' }, 4);
    const newestFirst = traces
      .map(([span]) => `${span.startMs} ${span.traceId}`)
      .sort()
      .reverse();
    expect(paged.map((trace) => `${trace.startMs} ${trace.traceId}`)).toEqual(newestFirst);
  });

  test('lets only the latest holder of a lane write', async () => {
    await server.idle();
    const write = vi.fn();
    const stale = await vi.waitUntil(() => leaseLane(server.db, 3));
    expect(await leaseLane(server.db, 3)).toBeUndefined();
    await releaseAllLanes(server.db);
    const current = await leaseLane(server.db, 3);
    expect([stale.unfinished, current.unfinished]).toEqual([0, 1]);
    await finishLease(server.db, stale, write);
    expect(write).not.toHaveBeenCalled();

    await finishLease(server.db, current, write);
    await finishLease(server.db, current, write);
    expect(write).toHaveBeenCalledOnce();
    // A late renewal does not take the lane again.
    await renewLease(server.db, current);
    const next = await leaseLane(server.db, 3);
    expect(next.unfinished).toBe(0);
    await finishLease(server.db, next, write);
  });

  test('reads back whatever it copies in', async () => {
    const text = fc.string({ unit: 'grapheme' });
    const json = fc.dictionary(fc.constantFrom('a', 'b', 'é'), fc.oneof(text, fc.integer()), { noNullPrototype: true });
    const uuid = fc.uuid().map((id) => id.replaceAll('-', ''));
    const values = {
      bool: fc.boolean(),
      int2: fc.integer({ min: -32768, max: 32767 }),
      int4: fc.integer(),
      float8: fc.double(),
      timestamptz: fc.date({ min: new Date(0), max: new Date('2600-01-01'), noInvalidDate: true }),
      bytea: fc.uint8Array({ maxLength: 5000, size: 'max' }).map((bytes) => Buffer.from(bytes)),
      ...{ uuid, text, json, jsonb: json },
      'int2[]': fc.array(fc.nat(100)),
      'float8[]': fc.array(fc.double()),
      'text[]': fc.array(text),
      'uuid[]': fc.array(uuid),
    };
    const types = Object.fromEntries(Object.keys(values).map((type, at) => [`c${at}`, type]));
    const columns = Object.entries(types);
    const row = fc.record(Object.fromEntries(columns.map(([name, type]) => [name, fc.option(values[type])])));
    // Enough for several messages of the protocol.
    const rows = fc.sample(row, { seed: 1, numRuns: 500 }).map((sample, at) => ({ ...sample, at }));
    await run(`create table copied (at int, ${columns.map((column) => column.join(' '))})`);
    await runCopies(server.db, [copyOf('copied', { at: 'int4', ...types }, rows, 0), copyOf('copied', types, [])]);
    expect(await run('select * from copied order by at')).toEqual(rows);
  });

  test('refuses a number that its column cannot hold', () => {
    expect(() => copyOf('copied', { c1: 'int2' }, [{ c1: 32768 }])).toThrow(RangeError);
  });

  test('commits copies together or not at all', async () => {
    await run('create table together (id uuid primary key)');
    const copy = copyOf('together', { id: 'uuid' }, [{ id: newId() }]);
    await expect(runCopies(server.db, [copy, copy, copy])).rejects.toThrow('duplicate key');
    expect(await run('select * from together')).toEqual([]);
  });
});
