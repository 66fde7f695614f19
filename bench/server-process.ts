import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '../model/api/client.ts';
import type { Status } from '../model/api/traces.ts';
import type { DatabaseLocation } from '../store/connection/database.ts';

export type ServerProcess = {
  url: string;
  client: ReturnType<typeof createClient>;
  residentMb(): number;
  /** Resolves once there is no backlog. */
  idle(): Promise<Status>;
  kill(signal?: NodeJS.Signals): Promise<unknown>;
};

/** Runs the built `tracegrade serve` on loopback, and resolves once it is ready. Its log goes to standard error. */
export async function serve(database: DatabaseLocation): Promise<ServerProcess> {
  const main = createRequire(import.meta.url).resolve('#built/cli/main.js');
  const place = 'url' in database ? ['--database-url', database.url] : ['--data', database.folder];
  const flags = ['--host', '127.0.0.1', '--port', '0', '--grpc-port', '0', ...place];
  const child = spawn(process.execPath, [main, 'serve', ...flags], { stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(child, 'exit');
  for await (const line of createInterface(child.stdout)) {
    const url = /ready at (\S+)/.exec(line)?.[1];
    if (!url) continue;
    const client = createClient({ url });
    const idle = async (): Promise<Status> => {
      const status = await client.getStatus();
      return status.backlog === 0 ? status : sleep(200).then(idle);
    };
    return {
      url,
      client,
      idle,
      residentMb: () => Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024),
      kill: (signal) => {
        child.kill(signal);
        return ended;
      },
    };
  }
  throw new Error('the server ended before it was ready');
}

/** The Postgres database at `url`, which should be empty, or else an embedded one that lasts as long as this process. */
export function benchDatabase(url?: string): DatabaseLocation {
  if (url) return { url };
  const folder = mkdtempSync(join(tmpdir(), 'tracegrade-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return { folder };
}
