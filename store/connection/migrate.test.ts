import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { MIGRATIONS } from '../../migrations/index.ts';
import { VERSION } from '../../server/version.ts';
import { describeEngines, emptyDatabase, POSTGRES_URL, scratchDatabase } from '../../testing/databases.ts';
import { readSamples } from '../../testing/samples.ts';
import { callsTo, startTestServer } from '../../testing/server.ts';
import { flowSpans } from '../../testing/spans.ts';
import { decodeBackup } from '../backup/file.ts';
import { restoreBackup } from '../backup/restore.ts';
import { openDatabase } from './database.ts';
import { appliedMigrations, migrate } from './migrate.ts';

const RELEASED = join(import.meta.dirname, '../../migrations/released');
const versions = readdirSync(RELEASED).flatMap((name) => /^(.*)\.backup$/.exec(name)?.[1] ?? []);

test('this version has a dump, and the migrations are numbered in one sequence', () => {
  expect(versions).toContain(VERSION);
  const names = Object.keys(MIGRATIONS);
  expect(names.map((name) => Number.parseInt(name, 10))).toEqual(names.map((_, i) => i + 1));
});

describeEngines('a released schema', (engine) => {
  test.each(versions)('of %s migrates, reads whole and takes new traces', { timeout: 180_000 }, async (version) => {
    const database = await emptyDatabase(engine);
    onTestFinished(database.remove);
    const path = join(RELEASED, version);
    await restoreBackup(await decodeBackup(createReadStream(`${path}.backup`), version), database.location);
    const { owner, stop } = await startTestServer({ database });
    onTestFinished(stop);
    const expected = JSON.parse(readFileSync(`${path}.json`, 'utf8'));
    expect(await readSamples(owner)).toMatchObject(expected);

    const { client, settle } = callsTo(owner.url, owner.key);
    await settle(flowSpans());
    expect((await client.getStats()).traces).toBe(expected.stats.traces + 1);
  });
});

test.skipIf(!POSTGRES_URL)('several may open an empty database at once', async () => {
  const { location, remove } = await emptyDatabase('postgres');
  onTestFinished(remove);
  const opened = await Promise.all(Array.from({ length: 6 }, () => openDatabase(location)));
  onTestFinished(() => Promise.all(opened.map(({ close }) => close())));
  expect(await appliedMigrations(opened[0].sql)).toEqual(Object.keys(MIGRATIONS));
});

test('a failed migration changes nothing, and an older program refuses a newer database', async () => {
  const { location, remove } = await scratchDatabase();
  onTestFinished(remove);
  onTestFinished(() => delete MIGRATIONS['999-next']);
  const { sql: db, close } = await openDatabase(location);
  const create = sql`create table next (id int)`;
  MIGRATIONS['999-next'] = { up: (trx) => sql`${create}; select 1 / 0`.execute(trx) };
  await expect(migrate(db)).rejects.toThrow('division by zero');
  MIGRATIONS['999-next'] = { up: (trx) => create.execute(trx) };
  await migrate(db).finally(close);
  delete MIGRATIONS['999-next'];
  await expect(openDatabase(location)).rejects.toThrow(/newer tracegrade.*999-next/);
});
