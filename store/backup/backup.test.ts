import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sql } from 'kysely';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MIGRATIONS } from '../../migrations/index.ts';
import { runCli } from '../../testing/cli.ts';
import {
  CITUS_WORKERS,
  describeEngines,
  emptyDatabase,
  scratchDatabase,
  scratchFolder,
} from '../../testing/databases.ts';
import { serverForSuite, startTestServer } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';
import { allRows } from '../../testing/tables.ts';
import { openDatabase } from '../connection/database.ts';
import { enqueueDelivery } from '../online/deliveries.ts';
import { dumpDatabase } from './dump.ts';
import { decodeBackup } from './file.ts';
import { restoreBackup } from './restore.ts';

const restore = async (bytes, location) => restoreBackup(await decodeBackup(Readable.from([bytes]), 'f'), location);

async function opened({ location }) {
  const database = await openDatabase(location);
  onTestFinished(database.close);
  return database;
}

async function kept(scratch) {
  const database = await scratch;
  onTestFinished(database.remove);
  return database;
}

describe.skipIf(CITUS_WORKERS.length > 0)('backups', { timeout: 180_000 }, () => {
  describeEngines('a running server', (engine) => {
    const server = serverForSuite(() => ({ engine }));

    test('goes on taking traces, and its backup is of one moment', async () => {
      const large = Array.from({ length: 8 }, () =>
        flowSpans({ documents: [randomBytes(500_000).toString('base64')] }),
      );
      await server.settle(large.flat());
      const download = await server.client.getBackup();
      await server.settle(flowSpans());
      const target = await kept(emptyDatabase());
      await restore(await buffer(download.body), target.location);

      const restored = await startTestServer({ database: target });
      onTestFinished(restored.stop);
      expect(await restored.client.getStatus()).toEqual({ traces: 8, spans: 24, backlog: 0 });
      expect((await restored.client.getStats()).traces).toBe(8);
      expect(await restored.trace(large[0][0].traceId)).toEqual(await server.trace(large[0][0].traceId));
    });

    test('frees what a download held when it is given up', async () => {
      await (await server.client.getBackup()).body.cancel();
      const held = async () =>
        engine === 'embedded'
          ? readdirSync(join(server.database.location.folder, 'drafts'))
          : (
              await sql`select from pg_stat_activity where datname = current_database() and query like 'fetch%'`.execute(
                server.db,
              )
            ).rows;
      await expect.poll(held).toEqual([]);
    });
  });

  test('hold every row of the tables that migrations make, and no other table', async () => {
    MIGRATIONS['999-later'] = {
      up: (db) =>
        sql`create table later (id int generated always as identity primary key, words text, ratio float8, twice int generated always as (id * 2) stored);
          alter table api_keys add later int references later`.execute(db),
    };
    onTestFinished(() => delete MIGRATIONS['999-later']);
    const scratch = await kept(scratchDatabase());
    const source = await opened(scratch);
    await sql`create table not_ours (id int)`.execute(source.sql);
    for (const words of ['tab\t, line\r\n\\.\n\u2028 😀', '\\N', '', null]) {
      await sql`insert into later (words, ratio) values (${words}, ${0.1 + 0.2})`.execute(source.sql);
    }
    await sql`insert into api_keys (name, role, hash, hint, later) values ('a', 'read', 'h', 'h', 1)`.execute(
      source.sql,
    );
    await enqueueDelivery(source.sql, 'hook', { text: 'a\\b\n' });

    const target = await kept(emptyDatabase());
    await restore(await buffer(dumpDatabase(source, scratch.location.folder)), target.location);
    const { sql: db } = await opened(target);
    const rows = await allRows(db);
    expect(rows).toEqual(await allRows(source.sql));
    expect(rows.later).toHaveLength(4);
    expect(rows.not_ours).toBeUndefined();
    expect((await sql`insert into later default values returning id`.execute(db)).rows).toEqual([{ id: 5 }]);
  });

  test('the commands save a private file, and restore it into a new folder only', async () => {
    const server = await startTestServer();
    onTestFinished(server.stop);
    await server.settle(flowSpans());
    const cwd = scratchFolder();
    const run = (...args) => runCli(args, { cwd });
    expect((await run('backup', 'saved')).stderr).toBe('error: there is no database in .tracegrade\n');
    expect(await run('backup', 'saved', '--url', server.url)).toEqual({
      code: 0,
      stdout: 'Saved saved.\n',
      stderr: '',
    });
    expect(readdirSync(cwd)).toEqual(['saved']);
    expect(statSync(join(cwd, 'saved')).mode & 0o777).toBe(0o600);

    writeFileSync(join(cwd, 'cut'), readFileSync(join(cwd, 'saved')).subarray(0, -4));
    expect((await run('restore', 'cut')).stderr).toMatch(/^error: cut .* damaged\n$/);
    expect(existsSync(join(cwd, '.tracegrade/postgres'))).toBe(false);
    expect(await run('restore', 'saved')).toMatchObject({ code: 0, stderr: '' });
    expect((await run('restore', 'saved')).stderr).toContain('is not empty');
    expect((await allRows((await opened({ location: { folder: join(cwd, '.tracegrade') } })).sql)).traces).toHaveLength(
      1,
    );
  });

  test('a faulty file is refused, and leaves the target empty', async () => {
    const scratch = await kept(scratchDatabase());
    const good = await buffer(dumpDatabase(await opened(scratch), scratch.location.folder));
    const text = String(gunzipSync(good));
    const { location } = await kept(emptyDatabase());
    for (const [bytes, message] of [
      [Buffer.alloc(0), 'not a tracegrade backup'],
      [Buffer.from('-- PostgreSQL database dump'), 'not a tracegrade backup'],
      [gzipSync('-- PostgreSQL database dump'), 'not a tracegrade backup'],
      [gzipSync(text.slice(0, -11)), 'cut short'],
      [gzipSync(text + text), 'damaged'],
      [gzipSync(text.replace('002-keys', '999-next')), 'newer tracegrade'],
    ]) {
      await expect(restore(bytes, location)).rejects.toThrow(message);
    }
    await restore(good, location);
    await expect(restore(good, location)).rejects.toThrow('not empty');
  });
});
