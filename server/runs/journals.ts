import { newRunId, type RunProgress } from '../../model/api/runs.ts';
import { takeJournals } from '../../store/embedded/journals.ts';
import { reportProgress } from '../../store/experiments/run-leases.ts';
import { deleteRun, insertRun } from '../../store/experiments/runs.ts';
import { appendFragments, type NewFragment } from '../../store/queue/fragments.ts';
import type { Sql } from '../../store/schema.ts';

/** Rows and fragments in one commit. */
const BATCH_ITEMS = 500;

/** Stores the runs, and their traces, that commands left in the data folder while no server was running. */
export function storeJournals(db: Sql, data: string): Promise<void> {
  return takeJournals(data, async (id, entries) => {
    const lease = { id, holder: newRunId() };
    const fragments: NewFragment[] = [];
    const rows: RunProgress['rows'] = [];
    let last: RunProgress | undefined;
    async function flush(ending?: Partial<RunProgress>): Promise<void> {
      if (fragments.length > 0) await appendFragments(db, fragments.splice(0));
      if (last) await reportProgress(db, lease, { ...ending, rows: rows.splice(0) });
    }
    for await (const entry of entries) {
      if ('opened' in entry) {
        // A crash may have come between storing it and deleting its journal.
        await deleteRun(db, id);
        const created_at = new Date(entry.createdMs);
        await insertRun(db, { ...entry.opened, ...lease, status: 'running', runner: 'command', created_at });
        last = { rows: [] };
      } else if ('progress' in entry) {
        last = entry.progress;
        rows.push(...last.rows);
      } else {
        for (const { base64, ...rest } of entry.fragments)
          fragments.push({ ...rest, body: Buffer.from(base64, 'base64') });
      }
      if (rows.length + fragments.length >= BATCH_ITEMS) await flush();
    }
    await flush({ status: 'interrupted', ...last });
  });
}
