import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';
import type { Engine } from '../connection/database.ts';
import { createDataFolder } from './create.ts';
import { makePrivate } from './folder.ts';
import { lockFolder } from './lock.ts';
import { type NewConnection, refuseConnection } from './port-socket.ts';
import { checkRoom, DiskFull, INGEST_RESERVE_MB, OPENING_RESERVE_MB } from './room.ts';
import { type DatabaseThread, startThread } from './thread.ts';

/** The folder for the copies that backups and restores work on. */
export const DRAFTS = 'drafts';

/** Locks the data folder and runs the database in it. After a crash it is opened again, as Postgres itself would be. */
export async function startEmbedded(folder: string): Promise<Engine> {
  await makePrivate(folder);
  const lock = await lockFolder(folder);
  // A backup that was killed has left a copy of everything, deleted traces included.
  await rm(join(folder, DRAFTS), { recursive: true, force: true });
  const data = join(folder, 'postgres');
  const open = async (): Promise<DatabaseThread> => {
    checkRoom(folder, OPENING_RESERVE_MB);
    if (!existsSync(data)) await createDataFolder(data);
    return startThread(data);
  };
  const cannotOpen = (error: unknown): Error =>
    new UserError(`cannot open the database in ${folder}: ${messageOf(error)}`);
  /** While there is no thread, why not. */
  let current: DatabaseThread | string = await open().catch(async (error) => {
    await lock.release();
    throw cannotOpen(error);
  });
  let closing = false;

  const supervise = async (): Promise<void> => {
    while (typeof current !== 'string' || !closing) {
      if (typeof current !== 'string') {
        if (closing) current.close();
        current = await current.ended;
        continue;
      }
      try {
        current = await open();
      } catch (error) {
        // Nothing catches this, so the process ends: waiting cannot mend it.
        if (!(error instanceof DiskFull)) throw cannotOpen(error);
        current = error.message;
        await sleep(500);
      }
    }
  };
  const supervised = supervise();

  const doors = new Set<MessagePort>();
  return {
    embedded: true,
    address: () => {
      const { port1: port, port2: door } = new MessageChannel();
      doors.add(door.on('close', () => doors.delete(door)));
      door.on('message', (request: NewConnection) => {
        if (typeof current === 'string') refuseConnection(request, `the embedded database has stopped: ${current}`);
        else current.accept(request);
      });
      return { port };
    },
    checkRoom: () => checkRoom(folder, INGEST_RESERVE_MB),
    announce: lock.announce,
    close: async () => {
      closing = true;
      if (typeof current !== 'string') current.close();
      await supervised;
      for (const door of doors) door.close();
      await lock.release();
    },
  };
}
