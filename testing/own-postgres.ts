import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

const DEBIAN = '/usr/lib/postgresql';

/** The folder of Postgres's server programs, if they are installed. */
export const POSTGRES_PROGRAMS = [
  ...(process.env.PATH ?? '').split(':'),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
].find((folder) => existsSync(join(folder, 'initdb')));

/** A Postgres for one test to mistreat, on a Unix socket. Its data is on `disk`, if that is given. */
export async function startOwnPostgres(disk) {
  const home = mkdtempSync(join(tmpdir(), 'tracegrade-postgres-'));
  chmodSync(home, 0o777);
  // Postgres refuses to run as root.
  const wrapper = [...(disk?.wrapper ?? []), ...(process.getuid() === 0 ? ['runuser', '-u', 'postgres', '--'] : [])];
  const command = (program, ...args) => {
    const [file, ...rest] = [...wrapper, join(POSTGRES_PROGRAMS, program), '-D', join(disk?.folder ?? home, 'data')];
    return [file, [...rest, ...args], { cwd: home }];
  };
  const run = (...words) => promisify(execFile)(...command(...words));
  const crash = () => spawnSync(...command('pg_ctl', 'stop', '--mode=immediate'));
  const start = () => run('pg_ctl', 'start', '--log', join(home, 'log'), '-o', `-k ${home} -h ''`);
  onTestFinished(() => {
    crash();
    rmSync(home, { recursive: true, force: true });
  });
  await run('initdb', '--no-sync', '--auth=trust', '--username=postgres', '--encoding=UTF8', '--no-locale');
  await start();
  const flags = ['--database-url', `postgres://postgres@localhost/postgres?host=${home}`];
  return { flags, start, crash, stop: () => run('pg_ctl', 'stop', '--mode=fast') };
}
