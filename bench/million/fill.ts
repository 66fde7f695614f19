import { TRACEGRADE_ATTRIBUTES } from '../../model/attributes.ts';
import { databaseUrl, dropDatabase, query } from '../harness/postgres.ts';
import { DAY } from '../harness/reads.ts';
import { type Bench, shared, sized } from '../harness/run.ts';
import { checkCount, drained, type Server, withServer } from '../harness/server.ts';
import { type Load, loadOf, makeBatches, restamp } from '../harness/traffic.ts';
import { send } from '../load.ts';

const PERIOD_MS = 30 * DAY;
/** So many traces are made, and then sent again and again under other ids and times. */
const DISTINCT_TRACES = 20_000;

export const TENANTS = 20;
export const LABEL = 'canary';

/** The workload, with some errors, labels and metadata for the filters to find. */
function slice(seed: string, count: number, spreadMs: number): Load {
  const batches = makeBatches(seed, { count, spreadMs });
  const roots = batches.flat().filter(({ parentSpanId }) => !parentSpanId);
  for (const [at, { attributes }] of roots.entries()) {
    attributes[`${TRACEGRADE_ATTRIBUTES.metadataPrefix}tenant`] = `t-${at % TENANTS}`;
    if (at % 23 === 0) attributes['error.type'] = 'TimeoutError';
    if (at % 101 === 0) attributes[TRACEGRADE_ATTRIBUTES.label] = LABEL;
  }
  return loadOf(batches);
}

/** Sends `count` traces that cover the last 30 days, oldest first, and waits until all are scored. Each round adds a turn to each session. */
export async function fill(
  server: Server,
  seed: string,
  count: number,
  rounds = Math.ceil(count / DISTINCT_TRACES),
): Promise<void> {
  const load = slice(seed, Math.ceil(count / rounds), PERIOD_MS / rounds);
  const before = await drained(server);
  for (let left = rounds - 1; left >= 0; left--) {
    const stamp = { salt: `${seed}/${left}`, shiftMs: (-left * PERIOD_MS) / rounds };
    await send(
      server.tracesUrl,
      load.requests.map((request) => restamp(request, stamp)),
    );
    // After a long backlog, rows would lie in the order of their lanes and not of their times, as they do in service.
    const { traces } = await drained(server, load.traces / 2);
    if (left % 5 === 4) console.error(`  ${Math.round(process.uptime())} s: ${traces} traces`);
  }
  checkCount('spans', (await drained(server)).spans - before.spans, rounds * load.spans);
}

/** A database of 100,000 traces, and a copy of it that was filled on to 1,000,000. */
export const filledDatabases = shared(async (bench: Bench) => {
  const postgres = await bench.postgres();
  const prefix = bench.keep ? 'tracegrade_bench' : `tracegrade_bench_${process.pid}`;
  const make = async (count: number, template?: { name: string; count: number }) => {
    const name = `${prefix}_${count}_traces`;
    const draft = `${name}_draft`;
    const made = { name, count, at: { url: databaseUrl(postgres, name) } };
    bench.afterwards.push(() => dropDatabase(postgres, draft));
    if (!bench.keep) bench.afterwards.push(() => dropDatabase(postgres, name));
    if (await query(postgres.url, `select 1 from pg_database where datname = '${name}'`)) return made;

    await dropDatabase(postgres, draft);
    await query(postgres.url, `create database ${draft} ${template ? `template ${template.name}` : ''}`);
    const at = { url: databaseUrl(postgres, draft) };
    await withServer(bench, { at }, (server) => fill(server, `${Date.now()}`, count - (template?.count ?? 0)));
    // Over a real month, autovacuum would have done this.
    await query(at.url, 'vacuum analyze');
    await query(at.url, 'checkpoint');
    await query(postgres.url, `alter database ${draft} rename to ${name}`);
    return made;
  };
  const small = await make(sized(bench, 100_000));
  return { small, large: await make(sized(bench, 1_000_000), small) };
});
