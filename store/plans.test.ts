// What a poll or a batch reads must not grow with the table. Rows are counted, since times depend on the machine.
import { sql } from 'kysely';
import { beforeAll, describe, expect, test } from 'vitest';
import { CITUS_WORKERS, describeEngines } from '../testing/databases.ts';
import { serverForSuite } from '../testing/server.ts';
import { lanesWithJobs } from './online/jobs.ts';
import { readTombstones } from './removal/tombstones.ts';

const ROWS = 20_000;

// A coordinator does not see what its workers read.
describe.skipIf(CITUS_WORKERS.length > 0)('large tables', () => {
  describeEngines('are read through an index', (engine) => {
    const server = serverForSuite(() => ({ engine, roles: ['api'] }));
    const rowsRead = (table, read) =>
      server.db.transaction().execute(async (trx) => {
        const count = sql`
          select seq_tup_read + idx_tup_fetch as read from pg_stat_xact_user_tables where relname = ${table}`;
        const before = (await count.execute(trx)).rows[0].read;
        await read(trx);
        return (await count.execute(trx)).rows[0].read - before;
      });
    beforeAll(async () => {
      const ids = sql`(select md5(n::text)::uuid as id, n % 16 as lane from generate_series(1, ${ROWS}) n) ids`;
      await sql`insert into tombstones (trace_id, lane) select id, lane from ${ids}`.execute(server.db);
      await sql`
        insert into jobs (trace_id, lane, scope, span_id, metric, rule, probability, calls, due_at)
        select id, lane, 'trace', '', 'bleu', 'r', 1, 0, now() from ${ids}`.execute(server.db);
      await sql`analyze jobs, tombstones`.execute(server.db);
    });

    test.each([true, false])('by a poll for jobs, paid: %s', async (paid) => {
      const poll = async (trx) =>
        expect(await lanesWithJobs(trx, { paid, pausedRules: [] })).toHaveLength(paid ? 0 : 16);
      expect(await rowsRead('jobs', poll)).toBeLessThan(200);
    });

    test('for the traces of a batch', async () => {
      const traceIds = Array.from({ length: 800 }, (_, at) => at.toString(16).padStart(32, '0'));
      expect(await rowsRead('tombstones', (trx) => readTombstones(trx, 3, traceIds))).toBeLessThan(200);
    });
  });
});
