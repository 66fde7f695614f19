import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../store/connection/database.ts';
import { askHolder, FolderInUse } from '../store/embedded/lock.ts';

/** How the owner of a server reaches it from the same machine, with no key or certificate of their own. */
export type OwnerAccess = { url: string; key: string };

const START_PATIENCE_MS = 30_000;
// A file, because on Windows every user can read what the lock announces. The key is void once its process has ended.
const KEY_FILE = 'owner.key';

/** Tells commands that find the data folder locked how to reach this server. */
export async function announce(database: Database, folder: string, { url, key }: OwnerAccess): Promise<void> {
  if (!database.embedded) return;
  await rm(join(folder, KEY_FILE), { force: true });
  await writeFile(join(folder, KEY_FILE), key, { mode: 0o600, flag: 'wx' });
  database.announce(url);
}

/** The server that holds a data folder, if any. One that is still starting is waited for. */
export async function findHolder(folder: string): Promise<OwnerAccess | undefined> {
  if (!existsSync(folder)) return undefined;
  for (const deadline = Date.now() + START_PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const url = await askHolder(folder);
    if (url === undefined) return undefined;
    if (url !== '') return { url, key: await readFile(join(folder, KEY_FILE), 'utf8') };
  }
  throw new FolderInUse(folder);
}
