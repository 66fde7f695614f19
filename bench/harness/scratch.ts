import { chmodSync, mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { interruptChildren } from './processes.ts';

/** Holds the peers and a kept database from one benchmark to the next. */
export const SCRATCH = resolve(process.env.TRACEGRADE_BENCH_DIR || join(tmpdir(), 'tracegrade-bench'));

const TMPFS = 0x01021994;

/** A new folder for one benchmark's data. When this process ends, its children are stopped and the folder goes. */
export function makeWorkFolder(): string {
  mkdirSync(SCRATCH, { recursive: true });
  if (statfsSync(SCRATCH).type === TMPFS) {
    throw new Error(
      `${SCRATCH} is in memory, where a sync costs nothing. Set TRACEGRADE_BENCH_DIR to a folder on disk.`,
    );
  }
  const folder = mkdtempSync(join(SCRATCH, 'work-'));
  // Postgres may run as another user.
  chmodSync(folder, 0o711);
  process.on('exit', () => {
    interruptChildren();
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  return folder;
}

/** The path of one of the tests' data files, which the build does not copy. */
export function fixture(name: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('tracegrade/package.json')), 'testing/fixtures', name);
}
