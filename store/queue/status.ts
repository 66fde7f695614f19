import { sql } from 'kysely';
import type { Status } from '../../model/api/traces.ts';
import type { Sql } from '../schema.ts';

/**
 * One statement, so that work which moves between tables is seen exactly once. Jobs that wait for a rule to be resumed,
 * for tomorrow's budget or for a session to end are not work that can be done now.
 */
export async function readStatus(db: Sql, pausedRules: string[]): Promise<Status> {
  const { rows } = await sql<Status>`
    select sum(traces) as traces, sum(spans) as spans, sum(work) as backlog from (
      select lane, traces, spans, 0 as work from lanes
      union all select lane, 0, 0, cardinality(trace_ids) from notes
      union all select lane, 0, 0, 1 from waiting_traces
      union all select lane, 0, 0, 1 from jobs
      where due_at < now() + interval '3 minutes' and rule <> all(${pausedRules}::text[])
    ) by_lane`.execute(db);
  return rows[0] as Status;
}

/** Throws unless the database answers and takes writes. */
export async function checkWritable(db: Sql): Promise<void> {
  await sql`delete from notes where false`.execute(db);
}
