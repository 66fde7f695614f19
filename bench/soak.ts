import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { sql } from 'kysely';
import { type DatabaseLocation, openDatabase } from '../store/connection/database.ts';
import { query } from './harness/postgres.ts';
import { residentMegabytes } from './harness/processes.ts';
import { makeWorkFolder } from './harness/scratch.ts';
import { checkCount, drained, givenOrEmbedded, type Server, withServer } from './harness/server.ts';
import { encodeRequest, send } from './load.ts';
import { batches, traffic } from './workload.ts';

const OPTIONS = {
  'database-url': { type: 'string' },
  minutes: { type: 'string', default: '30' },
  rate: { type: 'string', default: '100' },
} as const;

/** Sends the workload at a fixed rate for a long time, and prints each minute what could grow without bound. */
export async function benchSoak(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const owner = { folder: makeWorkFolder() };
  const at = givenOrEmbedded(owner, values['database-url']);
  await withServer(owner, { at }, (server) =>
    soak(server, at, Number(values.minutes), Number(values.rate)).finally(() => console.error(server.child.output())),
  );
  // The queues are empty by now, so their size is what vacuuming failed to win back.
  const database = await openDatabase(at);
  const { rows: tables } = await sql`
    select relname as name, round(pg_total_relation_size(relid) / 2 ^ 20 * 10) / 10 as megabytes, n_dead_tup as "deadRows"
    from pg_stat_user_tables where pg_total_relation_size(relid) > 2 ^ 17 order by 2 desc`.execute(database.sql);
  await database.close();
  console.table(tables);
}

async function soak(server: Server, at: DatabaseLocation, minutes: number, rate: number): Promise<void> {
  const { api, child, tracesUrl } = server;
  const next = traffic('soak');
  const sent = { traces: 0, spans: 0, retries: 0 };
  const started = performance.now();
  for (let second = 1; second <= 60 * minutes; second++) {
    const workload = batches(next, { count: rate, batchSize: 128, spreadMs: 1000 });
    const requests = workload.batches.map((spans) => encodeRequest(spans));
    const { spans, retries } = await send(tracesUrl, requests);
    sent.traces += workload.expected.length;
    sent.spans += spans;
    sent.retries += retries;
    // As an open dashboard does.
    if (second % 10 === 0) await Promise.all([api.getStats(), api.listTraces()]);
    if (second % 60 === 0) {
      const { backlog } = await api.getStatus();
      const [residentMb, logMb] = [residentMegabytes(child), (await logBytes(at)) / 2 ** 20].map(Math.round);
      const lateSeconds = Math.max(0, Math.round((performance.now() - started) / 1000 - second));
      console.log(JSON.stringify({ minute: second / 60, residentMb, logMb, backlog, lateSeconds }));
    }
    await sleep(Math.max(0, started + 1000 * second - performance.now()));
  }
  const stored = await drained(server);
  console.log(JSON.stringify({ sent, stored }));
  checkCount('traces', stored.traces, sent.traces);
  checkCount('spans', stored.spans, sent.spans);
}

async function logBytes(at: DatabaseLocation): Promise<number> {
  if ('url' in at) return Number(await query(at.url, 'select sum(size) from pg_ls_waldir()'));
  const folder = join(at.folder, 'postgres', 'pg_wal');
  const sizeOf = (name: string): number => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
  return readdirSync(folder).reduce((sum, name) => sum + sizeOf(name), 0);
}
