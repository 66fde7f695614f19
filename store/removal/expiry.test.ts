import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { describeEngines, scratchDatabase } from '../../testing/databases.ts';
import { serverForSuite, startTestServer } from '../../testing/server.ts';
import { flowSpans, newId } from '../../testing/spans.ts';
import { tablesHolding } from '../../testing/tables.ts';
import { createPartition, listPartitions } from '../queue/partitions.ts';
import { expireTraces, pruneBookkeeping } from './expiry.ts';

const DAY = 86_400_000;
const midnightAgo = (days) => (Math.floor(Date.now() / DAY) - days) * DAY;
const dayAgo = (days) => new Date(midnightAgo(days)).toISOString().slice(0, 10);

/** Makes it look as if what has come of some traces had arrived `days` ago. */
async function backdate(db, spans, days) {
  const these = sql`trace_id = any(${spans.map(({ traceId }) => traceId)}::uuid[])`;
  const time = new Date(midnightAgo(days) + DAY / 2);
  await createPartition(db, dayAgo(days));
  await sql`update fragments set arrived_at = ${time} where ${these}`.execute(db);
  await sql`update traces set first_arrived_at = ${time}, last_arrived_at = ${time} where ${these}`.execute(db);
}

describeEngines('retention', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  const expire = () => expect.poll(() => expireTraces(server.db, 7)).toBe(false);

  test('removes whole days, and keeps younger traces, datasets and charts', async () => {
    const [flow, secret] = [newId(4), newId(8)];
    // Every half hour, so that some lie in the hours that Kathmandu's midnights split.
    const old = Array.from({ length: 4 }, (_, i) =>
      flowSpans({ flow, prompt: secret, startMs: midnightAgo(8) + (35 + i) * 1_800_000 }),
    ).flat();
    const young = flowSpans({ flow, startMs: midnightAgo(7) + DAY / 2 });
    await server.settle([...old, ...young]);
    const { traceId } = old[0];
    await server.client.addFeedback({ body: { traceId, name: 'thumbs', value: true, comment: secret } });
    await server.client.createDataset({ body: { name: 'kept' } });
    await server.client.addTraces({ params: { name: 'kept' }, body: { traceIds: [traceId] } });
    await server.idle();
    await backdate(server.db, old, 8);
    await backdate(server.db, young, 7);
    const before = await server.client.getStats({ filter: { flow } });

    await expire();
    expect(await tablesHolding(server.db, secret)).toEqual(['examples']);
    expect((await listPartitions(server.db))[0]).toBe(dayAgo(7));
    expect((await server.trace(young[0].traceId)).spans).toHaveLength(2);
    expect(await server.client.getStatus()).toEqual({ traces: 1, spans: 2, backlog: 0 });
    const filter = { flow, from: midnightAgo(10) };
    const { series, traces, tokens } = await server.client.getStats({
      filter,
      query: { interval: 'day', timeZone: 'Asia/Kathmandu' },
    });
    expect({ traces, tokens }).toEqual({ traces: 5, tokens: before.tokens });
    expect(series.map((period) => period.traces).filter(Boolean)).toEqual([3, 2]);
  });

  test('removes a trace that went on past the limit as a whole, and for good', async () => {
    const [call, root] = flowSpans();
    await server.settle([call]);
    await backdate(server.db, [call], 9);
    await server.settle([root]);
    expect((await server.trace(root.traceId)).spans).toHaveLength(2);
    await expire();
    await server.settle([root]);
    expect(await tablesHolding(server.db, root.traceId)).toEqual(['tombstones']);
  });

  test('prunes old bookkeeping, and feedback whose trace never came', async () => {
    const { db } = server;
    const [old, fresh] = [newId(), newId()];
    for (const [id, time] of [
      [old, new Date(midnightAgo(31))],
      [fresh, new Date()],
    ]) {
      await sql`insert into tombstones values (${id}, 0, ${time})`.execute(db);
      await sql`insert into erased_subjects values (${id}, ${time})`.execute(db);
      await sql`insert into tasks (id, created_at, kind, filter) values (${id}, ${time}, 'reprocess', '{}')`.execute(
        db,
      );
      await sql`insert into rule_spending values (${id}, ${time}, 1, 0)`.execute(db);
      await sql`insert into rule_demand values (${id}, ${time}, 1)`.execute(db);
      await sql`insert into feedback values (${id}, 0, 'thumbs', 'user', '', 1, true, null, ${time})`.execute(db);
      await sql`insert into incidents values (${id}, 'a', ${id}, '{}', null, ${time}, ${time})`.execute(db);
    }
    await pruneBookkeeping(db);
    expect(await tablesHolding(db, old)).toEqual(['feedback', 'incidents']);
    await expire();
    expect(await tablesHolding(db, old)).toEqual([]);
    expect(await tablesHolding(db, fresh)).toHaveLength(7);
  });

  // The embedded database runs one transaction at a time.
  if (engine === 'postgres')
    test('gives way to a long reader, so that ingest goes on', async () => {
      await createPartition(server.db, dayAgo(20));
      await server.db.transaction().execute(async (trx) => {
        await sql`select count(*) from fragments`.execute(trx);
        await expect(expireTraces(server.db, 7)).rejects.toThrow('lock timeout');
        await server.settle(flowSpans());
      });
      await expire();
      expect(await listPartitions(server.db)).not.toContain(dayAgo(20));
    });
});

test('retention is off until it is configured', async () => {
  const database = await scratchDatabase();
  onTestFinished(database.remove);
  const tracesWith = async (flags, act) => {
    const server = await startTestServer({ database, flags });
    return act(server).finally(server.stop);
  };
  const spans = flowSpans();
  await tracesWith({}, (server) => server.settle(spans).then(() => backdate(server.db, spans, 400)));
  await tracesWith({}, async (server) => {
    await server.settle(flowSpans());
    expect((await server.client.getStatus()).traces).toBe(2);
  });
  await tracesWith({ retentionDays: '30' }, async ({ client }) => {
    await expect.poll(async () => (await client.getStatus()).traces).toBe(1);
  });
});
