import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { CITUS_WORKERS } from '../../testing/databases.ts';
import { serverForSuite } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';
import { laneOf, ofTraces } from '../queue/lanes.ts';
import { listTables } from './catalog.ts';

describe.skipIf(CITUS_WORKERS.length === 0)('on Citus', () => {
  const server = serverForSuite();
  const rowsOf = async (query) => (await query.execute(server.db)).rows;

  test('every worker holds some of the traces', async () => {
    await server.settle(Array.from({ length: 200 }, () => flowSpans()).flat());
    const nodes = await rowsOf(sql`
      select sum(result::int) as traces from run_command_on_placements('traces', 'select count(*) from %s')
      group by nodename, nodeport`);
    expect(nodes.filter(({ traces }) => traces > 0)).toHaveLength(CITUS_WORKERS.length);
    expect(nodes.reduce((sum, { traces }) => sum + traces, 0)).toBe(200);
  });

  test("a trace's rows in all tables lie on one shard", async () => {
    const [{ traceId }] = flowSpans();
    const groups = await rowsOf(sql`select distinct colocationid from pg_dist_partition`);
    expect(groups).toHaveLength(1);
    const perTrace = (await listTables(server.db)).filter(({ columns }) => columns.includes('trace_id'));
    expect(perTrace.length).toBeGreaterThan(5);
    for (const { name } of perTrace) {
      const plan = await rowsOf(sql`explain select from ${sql.id(name)} where ${ofTraces(laneOf(traceId), [traceId])}`);
      expect(JSON.stringify(plan), name).toContain('Task Count: 1"');
    }
  });

  test('backup says why it cannot be used', () => expect(server.client.getBackup()).rejects.toThrow('Citus'));
});
