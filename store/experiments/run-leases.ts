import { type Selectable, sql } from 'kysely';
import { newRunId, type Run, type RunProgress } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { Sql } from '../schema.ts';
import { LEASE_END } from './leases.ts';
import { putRows } from './run-rows.ts';
import type { RunTables } from './runs.ts';

export type RunLease = { id: string; holder: string };
export type ClaimedRun = Selectable<RunTables['runs']> & RunLease;

/** Takes the oldest of the server's runs that nobody is working on. */
export async function claimRun(db: Sql): Promise<ClaimedRun | undefined> {
  const { rows } = await sql<ClaimedRun>`
    update runs set status = 'running', holder = ${newRunId()}, leased_until = ${LEASE_END}, attempts = attempts + 1
    where id = (
      select id from runs where status in ('queued', 'running') and runner = 'server' and leased_until <= now()
      order by created_at limit 1 for update skip locked
    ) returning *`.execute(db);
  return rows[0];
}

/** Takes a command's unfinished run with this fingerprint: the one with the id, or else the newest. */
export async function takeOverRun(db: Sql, fingerprint: string, id?: string): Promise<RunLease | undefined> {
  const { rows } = await sql<RunLease>`
    update runs set status = 'running', holder = ${newRunId()}, leased_until = ${LEASE_END}, error = null, ended_at = null
    where id = (
      select id from runs where runner = 'command' and status <> 'finished' and fingerprint = ${fingerprint}
        and id = coalesce(${id ?? null}, id)
      order by created_at desc limit 1 for update
    ) returning id, holder`.execute(db);
  return rows[0];
}

/** Stores a worker's progress and renews its lease. Throws if the run has passed to another worker, or is gone. */
export function reportProgress(db: Sql, { id, holder }: RunLease, progress: RunProgress): Promise<Run['status']> {
  const { rows, summary, warnings, status, error } = progress;
  return db.transaction().execute(async (trx) => {
    // The server's own runs are interrupted only by its stopping, and go on when it is back.
    const ending = sql<Run['status']>`case
      when status = 'cancelled' then status
      when runner = 'server' and ${status === 'interrupted'} then 'queued' else ${status} end`;
    const held = await trx
      .updateTable('runs')
      .set({ leased_until: LEASE_END, summary, warnings, error })
      .$if(rows.length > 0 || status === 'interrupted', (query) => query.set({ attempts: 0 }))
      .$if(status !== undefined, (query) =>
        query.set({ status: ending, ended_at: sql`case when ${ending} <> 'queued' then now() end` }),
      )
      .where('id', '=', id)
      .where('holder', '=', holder)
      .returning('status')
      .executeTakeFirst();
    if (!held) throw new UserError('The run was deleted, or has been resumed elsewhere.', 409);
    await putRows(trx, id, rows);
    if (held.status === 'queued')
      await trx
        .updateTable('runs')
        .set({ leased_until: new Date(0) })
        .where('id', '=', id)
        .execute();
    if (held.status === 'finished') {
      // The context may hold a token, and is needed only for resuming.
      await trx.updateTable('runs').set({ context: null, total: summary?.rows }).where('id', '=', id).execute();
      await sql`delete from run_inputs where run = ${id}`.execute(trx);
    }
    return held.status;
  });
}

/** For the embedded database, whose folder's lock shows that whoever held a lease in the server is dead. */
export async function releaseRunsAndDatasets(db: Sql): Promise<void> {
  await sql`update runs set leased_until = 'epoch' where status = 'running' and runner = 'server'`.execute(db);
  await sql`update datasets set leased_until = 'epoch' where writer is not null`.execute(db);
}
