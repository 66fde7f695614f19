import { once } from 'node:events';
import { chmod, mkdir, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Engine } from '../database.ts';
import { lockFolder } from './lock.ts';
import type { PortMessage } from './port-socket.ts';

const STICKY = 0o1000;

/** Locks the data folder, and starts PGlite on it in a thread of its own, since each query blocks that thread. */
export async function startEmbedded(folder: string): Promise<Engine> {
  await makePrivate(folder);
  const lock = await lockFolder(folder);
  const { port1: port, port2 } = new MessageChannel();
  const worker = new Worker(createRequire(import.meta.url).resolve('#built/store/embedded/worker.js'), {
    workerData: { folder: join(folder, 'postgres'), port: port2 },
    transferList: [port2],
  });
  const exited = new Promise((resolve) => worker.on('exit', resolve));
  try {
    await once(worker, 'message');
    await chmod(join(folder, 'postgres'), 0o700);
  } catch (error) {
    await lock.release();
    throw new Error(`cannot open the database in ${folder}`, { cause: error });
  }
  return {
    embedded: true,
    address: () => {
      const { port1, port2: share } = new MessageChannel();
      port.postMessage({ share } satisfies PortMessage, [share]);
      return { port: port1 };
    },
    announce: lock.announce,
    close: async () => {
      port.postMessage({ close: true } satisfies PortMessage);
      await exited;
      await lock.release();
    },
  };
}

/** Traces hold people's conversations: only the owner may read them, and they must not be committed by accident. */
async function makePrivate(folder: string): Promise<void> {
  if (await mkdir(folder, { recursive: true, mode: 0o700 })) await writeFile(join(folder, '.gitignore'), '*\n');
  const { mode, uid } = await stat(folder);
  // Others need a folder such as /tmp, or a volume that belongs to them. What is put inside is private by itself.
  const isShared = (mode & STICKY) !== 0 || uid !== process.getuid?.();
  if (!isShared) await chmod(folder, 0o700);
}
