import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { describe } from 'vitest';
import { openDatabase } from '../store/connection/database.ts';

/** A Postgres server on which tests may create databases. Without it the Postgres suites are skipped. */
export const POSTGRES_URL = process.env.TRACEGRADE_TEST_DATABASE_URL;

/** If that server is a Citus coordinator, the URLs of its workers. */
export const CITUS_WORKERS = POSTGRES_URL ? await findCitusWorkers() : [];

/** For tests that do not depend on the engine: Postgres if there is one, since it starts faster. */
export const ANY_ENGINE = POSTGRES_URL ? 'postgres' : 'embedded';

/** Runs a suite on both engines. */
export function describeEngines(name, suite) {
  describe(`${name} (embedded)`, () => suite('embedded'));
  describe.skipIf(!POSTGRES_URL)(`${name} (postgres)`, () => suite('postgres'));
}

/** An empty database. `options` names it as the server's options do, and `flags` as its command line does. */
export async function scratchDatabase(engine = ANY_ENGINE) {
  const database = await emptyDatabase(engine);
  if (engine === 'embedded') cpSync(await embeddedTemplate(), database.location.folder, { recursive: true });
  return database;
}

/** Like `scratchDatabase`, but nothing has ever opened it. */
export async function emptyDatabase(engine = ANY_ENGINE) {
  if (engine === 'embedded') {
    const folder = scratchFolder();
    const remove = async () => rmSync(folder, { recursive: true, force: true });
    return { location: { folder }, options: { data: folder }, flags: ['--data', folder], remove };
  }
  const name = `tracegrade_test_${randomBytes(6).toString('hex')}`;
  // A zone with an odd offset shows any SQL that depends on the session's.
  const create = [`create database ${name}`, `alter database ${name} set timezone = 'Asia/Kathmandu'`];
  const inScratch = (server) => Object.assign(new URL(server), { pathname: name }).href;
  const url = inScratch(POSTGRES_URL);
  const servers = [POSTGRES_URL, ...CITUS_WORKERS];
  for (const server of servers) await administer(server, ...create);
  if (CITUS_WORKERS.length > 0) await joinCitus(servers.map(inScratch));
  const remove = async () => {
    for (const server of servers) await administer(server, `drop database ${name} with (force)`);
  };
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

async function findCitusWorkers() {
  if ((await administer(POSTGRES_URL, `select from pg_extension where extname = 'citus'`)).length === 0) return [];
  const nodes = await administer(POSTGRES_URL, 'select nodename, nodeport from pg_dist_node where groupid > 0');
  return nodes.map(
    ({ nodename, nodeport }) => Object.assign(new URL(POSTGRES_URL), { host: `${nodename}:${nodeport}` }).href,
  );
}

/** Each database of a Citus cluster has its own list of nodes. */
async function joinCitus(urls) {
  await Promise.all(urls.map((url) => administer(url, 'create extension citus')));
  const calls = urls.map((url, i) => {
    const { hostname, port } = new URL(url);
    return `select ${i === 0 ? 'citus_set_coordinator_host' : 'citus_add_node'}('${hostname}', ${port || 5432})`;
  });
  await administer(urls[0], ...calls);
}

/** Gives the rows of the last statement. */
async function administer(url, ...statements) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    const results = [];
    for (const statement of statements) results.push(await client.query(statement));
    return results.at(-1).rows;
  } finally {
    await client.end();
  }
}
