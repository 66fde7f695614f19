import fc from 'fast-check';
import { sql } from 'kysely';
import { beforeAll, expect, test } from 'vitest';
import { MIGRATIONS } from '../../migrations/index.ts';
import { describeEngines } from '../../testing/databases.ts';
import { seeded } from '../../testing/random.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';
import { foldDeltas, pruneMinutes } from './rollups.ts';

const NOW = Date.now();
const SPREAD = 5 * 3_600_000;
const FLOWS = ['a', 'a', 'a', 'a', 'b', 'b', 'c'];

describeEngines('statistics of the last hours', (engine) => {
  const server = serverForSuite(() => ({ engine }));
  let all = [];
  beforeAll(async () => {
    const random = seeded(2);
    const batch = () =>
      Array.from({ length: 140 }, (_, at) =>
        flowSpans({ flow: FLOWS[at % 7], error: random() < 0.3, startMs: NOW - Math.ceil(random() ** 2 * SPREAD) }),
      );
    const first = batch();
    await server.settle(first.flat());
    await foldDeltas(server.db);
    await server.client.deleteTraces({ body: { traceIds: first.slice(0, 14).map(([{ traceId }]) => traceId) } });
    await foldDeltas(server.db);
    await pruneMinutes(server.db);
    await server.settle(batch().flat());
    all = (await server.client.listTraces({ query: { limit: 1000 } })).traces;
  });
  const countsOf = ({ traces, metrics }) => {
    const { count = 0, mean = 0 } = metrics.find(({ metric }) => metric === 'responded') ?? {};
    return { traces, scored: count, answered: Math.round(count * mean) };
  };
  const wantedOf = (traces) => ({
    traces: traces.length,
    scored: traces.length,
    answered: traces.filter(({ error }) => !error).length,
  });
  const between = (from, to, flow) =>
    all.filter((trace) => trace.startMs >= from && trace.startMs < to && (flow ?? trace.flow) === trace.flow);

  test('any range and any series count exactly the traces in it', async () => {
    const time = fc.integer({ min: 0, max: 3000 }).map((step) => NOW - step * 6007);
    const interval = fc.constantFrom('minute', '5minutes', 'hour');
    const property = fc.asyncProperty(
      time,
      time,
      interval,
      fc.constantFrom(undefined, 'b'),
      async (a, b, interval, flow) => {
        const [from, to] = [Math.min(a, b), Math.max(a, b) + 1];
        const stats = await server.client.getStats({ filter: { from, to, flow }, query: { interval } });
        expect(countsOf(stats)).toEqual(wantedOf(between(from, to, flow)));
        expect(stats.series.map(countsOf)).toEqual(
          stats.series.map(({ fromMs, toMs }) => wantedOf(between(fromMs, toMs, flow))),
        );
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 40 });
  });

  test('the busiest groups are given, and the totals still cover all', async () => {
    const stats = await server.client.getStats({ query: { groupBy: 'flow', groups: 2 } });
    expect(countsOf(stats)).toEqual(wantedOf(all));
    expect(stats.groups.map((group) => [group.key, countsOf(group)])).toEqual(
      ['a', 'b'].map((flow) => [flow, wantedOf(between(0, Infinity, flow))]),
    );
  });

  test('the migration gives older data the same unbinned days as folding does', async () => {
    await foldDeltas(server.db);
    const unbinned = sql`traffic_rollups where grain = 'day unbinned'`;
    const read = async () =>
      (
        await sql`select bucket, series, first_at, flow, traces, errors from ${unbinned} order by 1, 2`.execute(
          server.db,
        )
      ).rows;
    const folded = await read();
    expect(folded.length).toBeGreaterThan(1);
    await sql`delete from ${unbinned}`.execute(server.db);
    await MIGRATIONS['009-unbinned-days'].up(server.db);
    expect(await read()).toEqual(folded);
  });

  test('old rows by the minute are dropped, and no others', async () => {
    await foldDeltas(server.db);
    await sql`update traffic_rollups set bucket = bucket - interval '100 days'`.execute(server.db);
    await pruneMinutes(server.db);
    const { rows } = await sql`select distinct grain from traffic_rollups order by 1`.execute(server.db);
    expect(rows.map(({ grain }) => grain)).toEqual(['day', 'day overall', 'day unbinned', 'hour', 'hour overall']);
  });
});
