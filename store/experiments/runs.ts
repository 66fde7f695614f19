import { type Generated, type Insertable, sql } from 'kysely';
import type { Run } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Sql } from '../schema.ts';
import { epochMs } from './datasets.ts';
import { deleteInBatches } from './json-pages.ts';
import { LEASE_END } from './leases.ts';

export type RunTables = {
  runs: Pick<
    Run,
    'id' | 'status' | 'runner' | 'name' | 'source' | 'target' | 'metrics' | 'total' | 'summary' | 'error'
  > & {
    created_at: Generated<Date>;
    ended_at: Date | null;
    dataset: string | null;
    /** Tells the dataset from a later one of the same name. */
    dataset_id: number | null;
    dataset_version: number | null;
    context: JsonObject | null;
    fingerprint: string | null;
    warnings: Generated<string[]>;
    /** Changes with each new worker, so that an earlier one can write nothing more. */
    holder: string | null;
    leased_until: Generated<Date>;
    /** Workers that have taken the run since it last stored a row. */
    attempts: Generated<number>;
  };
};

type RunQuery = { id?: string; dataset?: string; name?: string; limit: number; cursor?: string };

// Nobody takes over a command's run by themselves, so a lapsed lease is how it shows that the command died.
const STATUS = sql<Run['status']>`
  case when status = 'running' and runner = 'command' and leased_until < now() then 'interrupted' else status end`;

/** Newest first. `cursor` is the last run of the page before. */
export async function listRuns(db: Sql, { limit, cursor, ...wanted }: RunQuery): Promise<Run[]> {
  const rows = await db
    .selectFrom('runs')
    .select(['id', 'name', 'runner', 'dataset', 'dataset_version', 'source', 'target', 'metrics', 'total', 'summary'])
    .select([
      'warnings',
      'error',
      STATUS.as('status'),
      epochMs('created_at').as('createdMs'),
      epochMs('ended_at').as('endedMs'),
    ])
    .where((where) => where.and(wanted))
    .$if(cursor !== undefined, (query) =>
      query.where(sql<boolean>`(created_at, id) < (select created_at, id from runs where id = ${cursor})`),
    )
    .orderBy('created_at', 'desc')
    .orderBy('id', 'desc')
    .limit(limit)
    .execute();
  return rows.map(({ dataset, dataset_version: version, ...run }) => ({
    ...run,
    dataset: dataset === null || version === null ? null : { name: dataset, version },
    done: run.summary?.rows ?? 0,
  }));
}

export async function getRun(db: Sql, id: string): Promise<Run> {
  const [run] = await listRuns(db, { id, limit: 1 });
  if (!run) throw new UserError(`there is no run ${id}`, 404);
  return run;
}

export async function insertRun(db: Sql, run: Insertable<RunTables['runs']>): Promise<void> {
  await db
    .insertInto('runs')
    .values({ ...run, leased_until: run.holder ? LEASE_END : undefined })
    .execute();
}

/** Its worker learns of it at its next report, and may still store the rows that it has. */
export async function cancelRun(db: Sql, id: string): Promise<void> {
  await db
    .updateTable('runs')
    .set({ status: 'cancelled', ended_at: sql`now()` })
    .where('id', '=', id)
    .where('status', 'in', ['queued', 'running'])
    .execute();
}

export async function requeueRun(db: Sql, id: string): Promise<void> {
  await db
    .updateTable('runs')
    .set({ status: 'queued', error: null, ended_at: null, holder: null, attempts: 0, leased_until: new Date(0) })
    .where('id', '=', id)
    .where('status', 'in', ['cancelled', 'failed'])
    .execute();
}

export async function deleteRun(db: Sql, id: string): Promise<void> {
  await db.deleteFrom('runs').where('id', '=', id).execute();
  for (const table of ['run_rows', 'run_inputs']) await deleteInBatches((step) => step(db), table, sql`run = ${id}`);
}
