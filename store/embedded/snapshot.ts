// Backups and restores work on a second embedded database, in a folder inside the data folder.
import { constants, existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { sql } from 'kysely';
import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';
import type { Engine } from '../connection/database.ts';
import type { Sql } from '../schema.ts';
import { makePrivate } from './folder.ts';
import { lockFolder } from './lock.ts';
import { checkRoom, INGEST_RESERVE_MB } from './room.ts';
import { DRAFTS, startEmbedded } from './start.ts';
import { syncPath } from './sync-path.ts';

/**
 * Opens a copy of the running database, which is deleted when it is closed. The database does one transaction at a
 * time, so reading the original would hold up ingest for a whole backup. This does so only while the files are copied.
 */
export async function openSnapshot(db: Sql, folder: string): Promise<Engine> {
  const draft = await newDraft(folder);
  const remove = (): Promise<void> => rm(draft, { recursive: true, force: true });
  try {
    await db.transaction().execute((trx) => copyFiles(trx, folder, draft));
    const engine = await startEmbedded(draft);
    return { ...engine, close: () => engine.close().finally(remove) };
  } catch (error) {
    await remove();
    throw new UserError(`cannot copy the database for a backup: ${messageOf(error)}`, 409);
  }
}

async function copyFiles(trx: Sql, folder: string, draft: string): Promise<void> {
  await sql`checkpoint`.execute(trx);
  type State = { first: string; last: string; bytes: number };
  const { rows } = await sql<State>`
    select redo_wal_file as first, pg_walfile_name(pg_current_wal_insert_lsn()) as last,
      pg_database_size(current_database()) as bytes
    from pg_control_checkpoint()`.execute(trx);
  const { first, last, bytes } = rows[0] as State;
  checkRoom(folder, Math.ceil(bytes / 2 ** 20) + INGEST_RESERVE_MB);
  const isSpareLog = (path: string, name = basename(path)): boolean =>
    basename(dirname(path)) === 'pg_wal' && name.length === first.length && (name < first || name > last);
  await cp(join(folder, 'postgres'), join(draft, 'postgres'), {
    recursive: true,
    mode: constants.COPYFILE_FICLONE,
    filter: (path) => !isSpareLog(path),
  });
}

/** Makes a data folder's database, which appears only once `fill` has succeeded. */
export async function createEmbedded(folder: string, fill: (engine: Engine) => Promise<void>): Promise<void> {
  await makePrivate(folder);
  const lock = await lockFolder(folder);
  try {
    if (existsSync(join(folder, 'postgres'))) {
      throw new UserError(`${folder} is not empty: it holds a database. Name a new folder with --data.`, 409);
    }
    const draft = await newDraft(folder);
    const engine = await startEmbedded(draft);
    await fill(engine).finally(engine.close);
    await rename(join(draft, 'postgres'), join(folder, 'postgres'));
    syncPath(folder);
  } finally {
    await rm(join(folder, DRAFTS), { recursive: true, force: true });
    await lock.release();
  }
}

async function newDraft(folder: string): Promise<string> {
  await mkdir(join(folder, DRAFTS), { recursive: true, mode: 0o700 });
  return mkdtemp(join(folder, DRAFTS, 'copy-'));
}
