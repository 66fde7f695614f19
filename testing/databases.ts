import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { describe } from 'vitest';
import { openDatabase } from '../store/database.ts';

/** A Postgres server on which tests may create databases. Without it the Postgres suites are skipped. */
export const POSTGRES_URL = process.env.TRACEGRADE_TEST_DATABASE_URL;

/** For tests that do not depend on the engine: Postgres if there is one, since it starts faster. */
export const ANY_ENGINE = POSTGRES_URL ? 'postgres' : 'embedded';

/** Runs a suite on both engines. */
export function describeEngines(name, suite) {
  describe(`${name} (embedded)`, () => suite('embedded'));
  describe.skipIf(!POSTGRES_URL)(`${name} (postgres)`, () => suite('postgres'));
}

/** An empty database. `options` names it as the server's options do, and `flags` as its command line does. */
export async function scratchDatabase(engine = ANY_ENGINE) {
  if (engine === 'embedded') {
    const folder = scratchFolder();
    cpSync(await embeddedTemplate(), folder, { recursive: true });
    const remove = async () => rmSync(folder, { recursive: true, force: true });
    return { location: { folder }, options: { data: folder }, flags: ['--data', folder], remove };
  }
  const name = `tracegrade_test_${randomBytes(6).toString('hex')}`;
  // A zone with an odd offset shows any SQL that depends on the session's.
  await administer(`create database ${name}`, `alter database ${name} set timezone = 'Asia/Kathmandu'`);
  const url = Object.assign(new URL(POSTGRES_URL), { pathname: name }).href;
  const remove = () => administer(`drop database ${name} with (force)`);
  return { location: { url }, options: { databaseUrl: url }, flags: ['--database-url', url], remove };
}

export function scratchFolder() {
  return mkdtempSync(join(process.env.TRACEGRADE_TEST_FOLDER ?? tmpdir(), 'scratch-'));
}

/** Making an embedded database takes seconds, so one run of the tests copies the first that it makes. */
async function embeddedTemplate() {
  const template = join(process.env.TRACEGRADE_TEST_FOLDER, 'embedded-template');
  if (existsSync(template)) return template;
  const folder = scratchFolder();
  await (await openDatabase({ folder })).close();
  try {
    renameSync(folder, template);
  } catch (error) {
    if (!existsSync(template)) throw error;
  }
  return template;
}

async function administer(...statements) {
  const client = new pg.Client(POSTGRES_URL);
  await client.connect();
  try {
    for (const statement of statements) await client.query(statement);
  } finally {
    await client.end();
  }
}
