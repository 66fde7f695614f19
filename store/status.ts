import { sql } from 'kysely';
import type { Status } from '../model/api/traces.ts';
import type { Sql } from './schema.ts';

/** One statement, so that work which moves between tables is seen exactly once. */
export async function readStatus(db: Sql): Promise<Status> {
  const { rows } = await sql<Status>`
    select sum(traces) as traces, sum(spans) as spans,
      (select coalesce(sum(cardinality(trace_ids)), 0) from notes) + (select count(*) from waiting_traces) as backlog
    from lanes`.execute(db);
  return rows[0] as Status;
}

/** Throws unless the database answers and takes writes. */
export async function checkWritable(db: Sql): Promise<void> {
  await sql`delete from notes where false`.execute(db);
}
