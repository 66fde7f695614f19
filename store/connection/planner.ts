import { sql } from 'kysely';
import type { Sql } from '../schema.ts';

/**
 * Until the transaction ends, has the planner group by hashing and take an order from an index. It misjudges the number
 * of groups and the length of a queue, and would sort every row, on disk if there are many, and compile the query.
 * Parallel workers take some 10 ms to start, so they are kept for long scans.
 */
export async function steerPlanner(trx: Sql): Promise<void> {
  await sql`set local jit = off; set local work_mem = '64MB'; set local enable_sort = off;
    set local parallel_setup_cost = 10000`.execute(trx);
}
