import { execFile } from 'node:child_process';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { syncPath } from './sync-path.ts';

/** Makes a Postgres data folder. A half-made one cannot be opened, so it appears whole or not at all. */
export async function createDataFolder(folder: string): Promise<void> {
  const [parent, prefix] = [dirname(folder), `${basename(folder)}.new`];
  for (const name of await readdir(parent)) {
    // The process of an interrupted start may still be writing there.
    if (name.startsWith(prefix)) await rm(join(parent, name), { recursive: true, force: true, maxRetries: 10 });
  }
  const draft = await mkdtemp(join(parent, prefix));
  // A process of its own gives back the 400 MB that this takes, and need not optimise code that runs only once.
  const script = createRequire(import.meta.url).resolve('#built/store/embedded/initdb.js');
  await promisify(execFile)(process.execPath, ['--liftoff-only', script, draft]);
  await rename(draft, folder);
  syncPath(parent);
}
