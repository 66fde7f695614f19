import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { realpath, rename, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { UserError } from '../../model/errors.ts';

type Chunks = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

const REASONS = new Map([
  ['ENOENT', 'its folder does not exist'],
  ['ENOTDIR', 'its folder does not exist'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'permission is denied'],
  ['EROFS', 'the disk is read-only'],
  ['ENOSPC', 'the disk is full'],
]);

/**
 * Writes to a file or, without a path or with `-`, to standard output. A file is replaced only once all of it is on
 * disk, so a failure leaves the old one as it was, and the output may be the input. The file is opened
 * before the first chunk is asked for.
 */
export async function writeOutput(path: string | undefined, chunks: Chunks): Promise<void> {
  try {
    if (path === undefined || path === '-') await pipeline(chunks, process.stdout, { end: false });
    else await replace(path, chunks);
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException;
    // The reader has seen enough, as `head` does.
    if (code === 'EPIPE') return;
    const reason = REASONS.get(code);
    throw reason ? new UserError(`Cannot write ${path ?? 'the output'}: ${reason}.`, 400, { cause }) : cause;
  }
}

async function replace(path: string, chunks: Chunks): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  // A pipe or a device cannot be replaced.
  if (old && !old.isFile()) return writeFile(path, chunks);
  const target = old ? await realpath(path) : path;
  const draft = join(dirname(target), `.${basename(target).slice(0, 50)}.${randomUUID().slice(0, 8)}.partial`);
  const discard = (): void => rmSync(draft, { force: true });
  process.once('exit', discard);
  try {
    await writeFile(draft, chunks, { flag: 'wx', mode: old?.mode, flush: true });
    await rename(draft, target);
  } finally {
    process.off('exit', discard);
    discard();
  }
}
