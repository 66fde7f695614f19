import { statfsSync } from 'node:fs';

/** Postgres crashes when it cannot write its log. Ingest stops this early, so that reading and deleting go on. */
export const INGEST_RESERVE_MB = 128;

/** Enough to recover from such a crash. */
export const OPENING_RESERVE_MB = 16;

export class DiskFull extends Error {}

export function checkRoom(folder: string, megabytes: number): void {
  const { bavail, bsize, blocks } = statfsSync(folder);
  // Some network file systems report no size at all.
  if (blocks > 0 && bavail * bsize < megabytes * 2 ** 20) {
    throw new DiskFull(`the disk is full: ${folder} has less than ${megabytes} MB free`);
  }
}
