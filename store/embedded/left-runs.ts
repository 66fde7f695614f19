// A command that scores a small file does not start the embedded database for it, and leaves its run in a file.
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Recording, RunProgress } from '../../model/api/runs.ts';
import { makePrivate } from './folder.ts';

export type LeftRun = { id: string; createdMs: number; recording: Recording; progress: RunProgress };

export async function leaveRun(data: string, run: LeftRun): Promise<void> {
  await makePrivate(data);
  await mkdir(join(data, 'runs'), { recursive: true, mode: 0o700 });
  const file = join(data, 'runs', run.id);
  await writeFile(file, JSON.stringify(run), { mode: 0o600, flush: true });
  await rename(file, `${file}.json`);
}

/** Hands over each run that was left, and then deletes its file. One that fails does not hold up the others. */
export async function takeLeftRuns(data: string, take: (run: LeftRun) => Promise<void>): Promise<void> {
  const names = await readdir(join(data, 'runs')).catch(() => []);
  const failures: Error[] = [];
  for (const file of names.filter((name) => name.endsWith('.json')).map((name) => join(data, 'runs', name))) {
    try {
      await take(JSON.parse(await readFile(file, 'utf8')));
      await rm(file);
    } catch (cause) {
      failures.push(new Error(`${file}: ${cause}`));
    }
  }
  if (failures.length > 0) throw new AggregateError(failures, '');
}
