// Sends the workload at a fixed rate for a long time, and prints each minute what could grow without bound.
//   node dist/bench/soak.js [--database-url URL] [--minutes 30] [--rate 100]
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { sql } from 'kysely';
import { connect } from '../store/connection/connect.ts';
import { openDatabase } from '../store/connection/database.ts';
import { encodeRequest, send } from './load.ts';
import { benchDatabase, serve } from './server-process.ts';
import { batches, traffic } from './workload.ts';

const { values } = parseArgs({
  options: {
    'database-url': { type: 'string' },
    minutes: { type: 'string', default: '30' },
    rate: { type: 'string', default: '100' },
  },
});
const database = benchDatabase(values['database-url']);
const server = await serve(database);
const next = traffic('soak');
const sent = { traces: 0, spans: 0, retries: 0 };
const megabytes = (bytes: number): number => Math.round(bytes / 2 ** 20);

async function logBytes(): Promise<number> {
  if ('folder' in database) {
    const folder = join(database.folder, 'postgres', 'pg_wal');
    const sizeOf = (name: string): number => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
    return readdirSync(folder).reduce((sum, name) => sum + sizeOf(name), 0);
  }
  const db = connect(database, { size: 1 });
  const { rows } = await sql<{ bytes: number }>`select sum(size) as bytes from pg_ls_waldir()`.execute(db);
  await db.destroy();
  return rows[0]?.bytes ?? 0;
}

const started = performance.now();
for (let second = 1; second <= 60 * Number(values.minutes); second++) {
  const workload = batches(next, { count: Number(values.rate), batchSize: 128, spreadMs: 1000 });
  const requests = workload.batches.map((spans) => encodeRequest(spans));
  const { spans, retries } = await send(`${server.url}/v1/traces`, requests);
  sent.traces += workload.expected.length;
  sent.spans += spans;
  sent.retries += retries;
  // As an open dashboard does.
  if (second % 10 === 0) await Promise.all([server.client.getStats(), server.client.listTraces()]);
  if (second % 60 === 0) {
    const [{ backlog }, logMb] = [await server.client.getStatus(), megabytes(await logBytes())];
    const lateSeconds = Math.max(0, Math.round((performance.now() - started) / 1000 - second));
    console.log(JSON.stringify({ minute: second / 60, residentMb: server.residentMb(), logMb, backlog, lateSeconds }));
  }
  await sleep(Math.max(0, started + 1000 * second - performance.now()));
}
const stored = await server.idle();
await server.kill();
console.log(JSON.stringify({ sent, stored }));
if (stored.traces !== sent.traces || stored.spans !== sent.spans) process.exitCode = 1;

// The queues are empty by now, so their size is what vacuuming failed to win back.
const opened = await openDatabase(database);
const { rows: tables } = await sql`
  select relname as name, round(pg_total_relation_size(relid) / 2 ^ 20 * 10) / 10 as megabytes, n_dead_tup as "deadRows"
  from pg_stat_user_tables where pg_total_relation_size(relid) > 2 ^ 17 order by 2 desc`.execute(opened.sql);
await opened.close();
console.table(tables);
