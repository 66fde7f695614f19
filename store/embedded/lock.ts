import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';

// The lock is a listening socket in the folder. Unlike a process id or a heartbeat, it is held for exactly as long as
// its process lives, even if that is suspended or in another container.

export type FolderLock = {
  /** Sets what `askHolder` answers. */
  announce(message: string): void;
  release(): Promise<void>;
};

export class FolderInUse extends UserError {
  constructor(folder: string) {
    super(
      `${folder} is in use by another tracegrade process. Stop that one, or choose another folder with --data.`,
      409,
    );
  }
}

/** What a process answers until it has the lock. */
const TRYING = '?';

export async function lockFolder(folder: string): Promise<FolderLock> {
  let announcement = TRYING;
  const server = createServer((socket) => socket.on('error', () => {}).end(announcement)).unref();
  const name = `${randomBytes(4).toString('hex')}.lock`;
  const release = async (): Promise<void> => {
    server.close();
    await rm(join(folder, name), { force: true });
  };
  try {
    await withSocketPaths(folder, async (pathOf, names) => {
      await once(server.listen(pathOf(name)), 'listening');
      // Listening comes before looking, so of two that start at once at least one sees the other.
      for (const other of await names()) {
        if (pathOf(other) === pathOf(name)) continue;
        if (await isInTheWay(pathOf(other), other > name)) throw new FolderInUse(folder);
        await rm(join(folder, other), { force: true });
      }
      // In the instant before it listened, another process may have taken this socket for a dead one.
      if (!(await names()).some((found) => pathOf(found) === pathOf(name))) throw new FolderInUse(folder);
    });
  } catch (error) {
    await release();
    throw (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? new FolderInUse(folder) : error;
  }
  announcement = '';
  return {
    announce: (message) => {
      announcement = message;
    },
    release,
  };
}

/** What the folder's holder has announced: empty if nothing yet, and undefined if there is no holder. */
export async function askHolder(folder: string): Promise<string | undefined> {
  return withSocketPaths(folder, async (pathOf, names) => {
    const answers = await Promise.all((await names()).map((name) => ask(pathOf(name))));
    return answers.map((answer) => (answer === TRYING ? '' : answer)).find((answer) => answer !== undefined);
  });
}

/** Of two that are trying at once, the one that `yields` gives way, and the other waits for it to go. */
async function isInTheWay(path: string, yields: boolean): Promise<boolean> {
  while (yields && (await ask(path)) === TRYING) await sleep(10);
  return (await ask(path)) !== undefined;
}

async function ask(path: string): Promise<string | undefined> {
  try {
    return await text(connect({ path, signal: AbortSignal.timeout(2000) }));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Any other failure, such as the silence of a suspended process, does not show that the holder is gone.
    return code === 'ECONNREFUSED' || code === 'ENOENT' ? undefined : '';
  }
}

async function withSocketPaths<T>(
  folder: string,
  use: (pathOf: (name: string) => string, names: () => Promise<string[]>) => Promise<T>,
): Promise<T> {
  const real = await realpath(folder);
  if (process.platform === 'win32') {
    const pipe = `\\\\.\\pipe\\tracegrade-${createHash('sha256').update(real).digest('hex')}`;
    return use(
      () => pipe,
      async () => [pipe],
    );
  }
  const names = async (): Promise<string[]> => (await readdir(real)).filter((name) => /^[\da-f]{8}\.lock$/.test(name));
  // A socket's path is limited to about 100 bytes, so the folder is reached through a short link.
  const link = join(tmpdir(), `tracegrade-${randomBytes(6).toString('hex')}`);
  await symlink(real, link);
  try {
    return await use((name) => join(link, name), names);
  } finally {
    await rm(link);
  }
}
