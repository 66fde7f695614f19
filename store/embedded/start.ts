import { once } from 'node:events';
import { chmod } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Engine } from '../database.ts';
import { makePrivate } from './folder.ts';
import { lockFolder } from './lock.ts';
import type { PortMessage } from './port-socket.ts';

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
