import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from './databases.ts';

export const PGBOUNCER = ['/usr/sbin/pgbouncer', '/usr/bin/pgbouncer', '/opt/homebrew/bin/pgbouncer'].find(existsSync);

/** PgBouncer in transaction mode, with `size` connections to the database at `url`. */
export async function startPgBouncer(url, size) {
  const { hostname, port, pathname, username, password } = new URL(url);
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const ownPort = probe.address().port;
  await once(probe.close(), 'close');
  const file = join(scratchFolder(), 'pgbouncer.ini');
  const login = `user=${username}${password && ` password=${decodeURIComponent(password)}`}`;
  writeFileSync(
    file,
    `[databases]
pooled = host=${hostname} port=${port || 5432} dbname=${pathname.slice(1)} ${login}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${ownPort}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = ${size}
server_round_robin = 1
`,
  );
  // It refuses to run as root.
  const child = spawn(PGBOUNCER, [...(process.getuid() === 0 ? ['--user', 'nobody'] : []), file]);
  const ended = once(child, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      log += text;
      if (log.includes('process up')) resolve();
    });
    ended.then(() => reject(new Error(log)));
  });
  return { url: `postgres://${username}@127.0.0.1:${ownPort}/pooled`, stop: () => child.kill('SIGKILL') && ended };
}
