// The embedded database takes seconds to start. A command that needs nothing from it writes its run to a journal in
// the data folder, and the next server there takes that in.
import { appendFileSync, closeSync, openSync, renameSync, rmSync } from 'node:fs';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Recording, RunProgress } from '../../model/api/runs.ts';
import { messageOf } from '../../model/text.ts';
import type { NewFragment } from '../queue/fragments.ts';
import { makePrivate } from './folder.ts';

export type JournalEntry =
  | { opened: Recording; createdMs: number }
  | { progress: RunProgress }
  | { fragments: (Omit<NewFragment, 'body'> & { base64: string })[] };

export type Journal = { append(entry: JournalEntry): void; discard(): void };

/** A process id can be used again, so a journal that has been still for this long is taken whoever has that id. */
const ABANDONED_MS = 3_600_000;

/** Each entry outlives the process once `append` has returned. */
export async function openJournal(data: string, runId: string): Promise<Journal> {
  await makePrivate(data);
  await mkdir(join(data, 'runs'), { recursive: true, mode: 0o700 });
  const path = join(data, 'runs', `${runId}.${process.pid}`);
  const file = openSync(path, 'ax', 0o600);
  const finish = (): void => renameSync(path, join(data, 'runs', `${runId}.done`));
  process.once('exit', finish);
  return {
    // Some versions of `readLines` end a line at Unicode's separators too.
    append: (entry) => appendFileSync(file, `${JSON.stringify(entry).replace(/[\u2028\u2029]/g, escaped)}\n`),
    discard() {
      process.off('exit', finish);
      closeSync(file);
      rmSync(path, { force: true });
    },
  };
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16)}`;
}

/** Hands over each journal whose command has ended, and then deletes it. One that fails does not hold up the others. */
export async function takeJournals(
  data: string,
  take: (runId: string, entries: AsyncIterable<JournalEntry>) => Promise<void>,
): Promise<void> {
  const failures: Error[] = [];
  for (const name of await readdir(join(data, 'runs')).catch(() => [])) {
    const [, runId, writer] = /^([\da-f]{32})\.(done|\d+)$/.exec(name) ?? [];
    const path = join(data, 'runs', name);
    try {
      if (!runId || (writer !== 'done' && (await isBeingWritten(path, Number(writer))))) continue;
      await take(runId, entriesOf(path));
      await rm(path);
    } catch (error) {
      failures.push(new Error(`${path}: ${messageOf(error)}`));
    }
  }
  if (failures.length > 0) throw new AggregateError(failures, '');
}

async function isBeingWritten(path: string, pid: number): Promise<boolean> {
  try {
    return pid !== process.pid && process.kill(pid, 0) && Date.now() - (await stat(path)).mtimeMs < ABANDONED_MS;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

async function* entriesOf(path: string): AsyncIterable<JournalEntry> {
  const file = await open(path);
  let fault: unknown;
  try {
    for await (const line of file.readLines()) {
      // Only the last line may be cut short, by a kill.
      if (fault) throw fault;
      let entry: JournalEntry | undefined;
      try {
        entry = JSON.parse(line);
      } catch (error) {
        fault = error;
      }
      if (entry) yield entry;
    }
  } finally {
    await file.close();
  }
}
