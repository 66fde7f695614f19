import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { askHolder, FolderInUse } from '../store/embedded/lock.ts';

/** What a server tells commands that find its data folder locked. */
export type Announcement = { url: string };

const START_PATIENCE_MS = 30_000;

/** The server that holds a data folder, if any. One that is still starting is waited for. */
export async function findHolder(folder: string): Promise<Announcement | undefined> {
  if (!existsSync(folder)) return undefined;
  for (const deadline = Date.now() + START_PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const answer = await askHolder(folder);
    if (answer !== '') return answer === undefined ? undefined : JSON.parse(answer);
  }
  throw new FolderInUse(folder);
}
