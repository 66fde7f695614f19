import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCli, startCli } from '../../testing/cli.ts';
import { scratchFolder } from '../../testing/databases.ts';
import { databaseForTest, PATIENT, serveForTest } from '../../testing/faults.ts';
import { isUnavailable } from '../connection/connect.ts';
import { openDatabase } from '../connection/database.ts';
import { tendEmbedded } from '../connection/upkeep.ts';
import { openPglite } from './pglite.ts';

const SERVE = ['serve', '--port', '0', '--grpc-port', '0'];
const CRASH = 'set exit_on_error = on; select 1 / 0';

async function opened() {
  const database = await openDatabase((await databaseForTest('embedded')).location);
  onTestFinished(database.close);
  const run = async (text) => (await sql.raw(text).execute(database.sql)).rows;
  return { db: database.sql, run };
}

test('a commit syncs the log, and a checkpoint syncs the tables', async () => {
  const folder = join((await databaseForTest('embedded')).location.folder, 'postgres');
  const pglite = await openPglite(folder, expect.unreachable);
  onTestFinished(() => pglite.close());
  await pglite.exec('create table t (n int)');
  const synced = [];
  const fsync = fs.fsyncSync;
  const spy = vi
    .spyOn(fs, 'fsyncSync')
    .mockImplementation((file) => synced.push(fs.fstatSync(file).ino) && fsync(file));
  onTestFinished(() => spy.mockRestore());
  const inodeOf = async (path) => fs.statSync(join(folder, (await pglite.query(`select ${path} as p`)).rows[0].p)).ino;

  await pglite.exec('insert into t values (1)');
  expect(synced).toContain(await inodeOf(`'pg_wal/' || pg_walfile_name(pg_current_wal_lsn())`));
  await pglite.exec('checkpoint');
  expect(synced).toContain(await inodeOf(`pg_relation_filepath('t')`));
});

test('upkeep vacuums, analyses and checkpoints', async () => {
  const { db, run } = await opened();
  await run('create table t as select generate_series(1, 9000) n; delete from t where n > 10');
  // Each switch moves the log on by a whole file.
  await run(`select pg_logical_emit_message(false, '', ''), pg_switch_wal() from generate_series(1, 14)`);
  const state = `select vacuum_count > 0 as vacuumed, analyze_count > 0 as analysed,
    pg_current_wal_lsn() - redo_lsn < 2 ^ 24 as checkpointed
    from pg_stat_user_tables, pg_control_checkpoint() where relname = 't'`;
  expect(await run(state)).toEqual([{ vacuumed: false, analysed: false, checkpointed: false }]);
  await expect
    .poll(() => tendEmbedded(db).then(() => run(state)))
    .toEqual([{ vacuumed: true, analysed: true, checkpointed: true }]);
});

test('after a crash, queries fail at once with its cause, until it is open again with all its data', async () => {
  const { run } = await opened();
  await run('create table t as select 7 as n');
  expect(isUnavailable(await run(CRASH).catch((error) => error))).toBe(true);
  await expect
    .poll(() => run('select n from t').catch(({ message }) => message), { interval: 5 })
    .toBe('the embedded database has stopped: division by zero');
  await expect.poll(() => run('select n from t')).toEqual([{ n: 7 }]);
});

test('the process ends if it cannot be opened again', async () => {
  const { folder } = (await databaseForTest('embedded')).location;
  const script = `(async () => {
    const { openDatabase } = await import('#built/store/connection/database.js');
    const { sql } = await import('kysely');
    const database = await openDatabase({ folder: process.argv[1] });
    fs.truncateSync(process.argv[1] + '/postgres/global/pg_filenode.map');
    await sql.raw('${CRASH}').execute(database.sql).catch(() => {});
  })()`;
  const { status, stderr } = spawnSync(process.execPath, ['-e', script, folder], { encoding: 'utf8', timeout: 50_000 });
  expect(status).toBe(1);
  expect(stderr).toMatch(/cannot open the database in .*pg_filenode\.map/);
});

test('an interrupted first start leaves nothing in the way, and a second process is refused', PATIENT, async () => {
  const folder = scratchFolder();
  const drafts = () => fs.readdirSync(folder).filter((name) => name.startsWith('postgres.new'));
  const first = startCli([...SERVE, '--data', folder]);
  const halfMade = () => drafts().some((draft) => fs.readdirSync(join(folder, draft)).length > 0);
  await expect.poll(halfMade, { interval: 5, timeout: 90_000 }).toBe(true);
  await first.kill('SIGKILL');

  const server = await serveForTest(['--data', folder]);
  expect(drafts()).toEqual([]);
  expect(await runCli([...SERVE, '--data', folder])).toMatchObject({
    code: 1,
    stderr: `error: ${folder} is in use by another tracegrade process. Stop that one, or choose another folder with --data.\n`,
  });
  expect(await server.client.getStatus()).toEqual({ traces: 0, spans: 0, backlog: 0 });
});
