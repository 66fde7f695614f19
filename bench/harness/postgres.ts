import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { freePort, startChild } from './processes.ts';

export type Postgres = { url: string; stop(): Promise<void> };

const DEBIAN_VERSIONS = '/usr/lib/postgresql';

/** The server that `TRACEGRADE_BENCH_DATABASE_URL` names, or else one with default settings and its data in `folder`. */
export async function startPostgres(folder: string): Promise<Postgres> {
  const named = process.env.TRACEGRADE_BENCH_DATABASE_URL;
  if (named) return { url: named, stop: async () => {} };
  // Postgres refuses to run as root.
  const idOf = (flag: string): number => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  const options = { ...user, cwd: folder };
  if (!existsSync(join(folder, 'PG_VERSION'))) {
    mkdirSync(folder, { recursive: true });
    if (user) chownSync(folder, user.uid, user.gid);
    const flags = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
    await startChild(binary('initdb'), flags, options).finished();
  }
  const port = await freePort();
  const child = startChild(binary('postgres'), ['-D', folder, '-h', '127.0.0.1', '-p', `${port}`, '-k', ''], options);
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  await child.until('Postgres to start', () => query(url, 'select 1').catch(() => undefined));
  return { url, stop: child.stop };
}

/** Debian keeps Postgres's programs off the path. */
function binary(name: string): string {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS).sort((a, b) => +b - +a) : [];
  return versions.map((version) => join(DEBIAN_VERSIONS, version, 'bin', name)).find(existsSync) ?? name;
}

/** The first value that a statement gives. */
export async function query(url: string, statement: string): Promise<string | undefined> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query({ text: statement, rowMode: 'array' })).rows[0]?.[0]?.toString();
  } finally {
    await client.end();
  }
}

export function databaseUrl(postgres: Postgres, name: string): string {
  return Object.assign(new URL(postgres.url), { pathname: name }).href;
}

export async function dropDatabase(postgres: Postgres, name: string): Promise<void> {
  await query(postgres.url, `drop database if exists ${name} with (force)`);
}

/** Lends an empty database. Dropping it makes a checkpoint, so no measurement pays for the writes of the one before. */
export async function withDatabase<T>(postgres: Postgres, work: (url: string) => Promise<T>): Promise<T> {
  const name = `tracegrade_bench_${randomBytes(6).toString('hex')}`;
  await query(postgres.url, `create database ${name}`);
  try {
    return await work(databaseUrl(postgres, name));
  } finally {
    await dropDatabase(postgres, name);
  }
}
