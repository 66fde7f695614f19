import { sql } from 'kysely';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../store/connection/connect.ts';
import { runCopies } from '../store/connection/copy.ts';
import { copyOf } from '../store/connection/copy-format.ts';
import { startServing } from '../testing/cli.ts';
import { POSTGRES_URL, scratchDatabase } from '../testing/databases.ts';
import { PGBOUNCER, startPgBouncer } from '../testing/pgbouncer.ts';
import { callsTo } from '../testing/server.ts';
import { flowSpans } from '../testing/spans.ts';

/** The URL of an empty database, behind PgBouncer if that is given a number of connections. */
async function databaseUrl(pooled) {
  const { location, remove } = await scratchDatabase('postgres');
  onTestFinished(remove);
  if (!pooled) return location.url;
  const { url, stop } = await startPgBouncer(location.url, pooled);
  onTestFinished(stop);
  return url;
}

async function shareTheWork(url) {
  const processes = await Promise.all(
    ['collector', 'collector', 'evaluator', 'evaluator', 'api'].map(async (role) => {
      const started = await startServing(['--database-url', url, '--roles', role]);
      onTestFinished(() => started.kill('SIGKILL'));
      return started;
    }),
  );
  const [first, second, , , api] = processes.map((started) => callsTo(started.url));
  await api.client.createRule({ body: { name: 'all', metrics: ['exact_match'] } });
  const traces = Array.from({ length: 100 }, () => flowSpans());
  // Each trace is split over the collectors, and its root is sent to both.
  await Promise.all([first.send(traces.flat()), second.send(traces.map(([, root]) => root))]);
  await api.idle();
  expect(await api.client.deleteTraces({ body: { traceIds: [traces[0][0].traceId] } })).toMatchObject({ deleted: 1 });

  expect(await api.client.getStatus()).toEqual({ traces: 99, spans: 198, backlog: 0 });
  expect((await api.client.getStats()).metrics).toContainEqual(
    expect.objectContaining({ metric: 'exact_match', skipped: 99, waiting: 0 }),
  );
  expect((await api.post('/v1/traces', '{}')).status).toBe(404);
  await expect(first.client.listTraces()).rejects.toMatchObject({ status: 404 });
  expect(processes.map(({ output }) => output.stderr).join('')).toBe('');
}

describe.skipIf(!POSTGRES_URL)('roles as separate processes', { timeout: 180_000 }, () => {
  test('start at once on an empty database, and count each trace once', async () => shareTheWork(await databaseUrl()));
  test.skipIf(!PGBOUNCER)('do so behind PgBouncer', async () => shareTheWork(await databaseUrl(4)));
});

test.skipIf(!POSTGRES_URL || !PGBOUNCER)(
  'a COPY that fails behind PgBouncer leaves its connection to others',
  async () => {
    const url = await databaseUrl(1);
    // The reader gives up before the writer's pool would close an idle connection.
    const [writer, reader] = [connect({ url }, { size: 1 }), connect({ url }, { size: 1, timeoutMs: 9000 })];
    onTestFinished(() => Promise.all([writer.destroy(), reader.destroy()]));
    await sql`create table words (word text check (word <> 'bad'))`.execute(writer);
    const copy = (words, table = 'words') =>
      copyOf(
        table,
        { word: 'text' },
        words.map((word) => ({ word })),
      );
    const count = async () => (await sql`select count(*) from words`.execute(reader)).rows[0].count;
    // So much that the error comes while the rest is still being sent.
    const many = Array(4000).fill('x'.repeat(2000));
    let stored = 0;
    for (const faulty of [
      [copy(['bad']), copy(many)],
      [copy(['bad', ...many])],
      [copy(many, 'missing')],
      [copy(['a']), copy(['bad'])],
    ]) {
      await expect(runCopies(writer, faulty)).rejects.toThrow(/violates|does not exist/);
      expect(await count()).toBe(stored);
      await expect(writer.transaction().execute((trx) => runCopies(trx, faulty))).rejects.toThrow(
        /violates|does not exist/,
      );
      await runCopies(writer, [copy(['a']), copy(['b'])]);
      stored += 2;
      expect(await count()).toBe(stored);
    }
  },
);
