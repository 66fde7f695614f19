import { sql } from 'kysely';
import type { Filter } from '../../model/filter.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from './filter-sql.ts';

export async function countMatching(db: Sql, filter: Filter): Promise<number> {
  const { rows } = await sql<{ count: number }>`select count(*) from traces where ${matchesFilter(filter)}`.execute(db);
  return rows[0]?.count ?? 0;
}

/** The ids of a random sample of the matching traces, newest first. The same seed draws the same traces. */
export async function sampleTraceIds(db: Sql, filter: Filter, size: number, seed: string): Promise<string[]> {
  const { rows } = await sql<{ trace_id: string }>`
    select trace_id from (
      select trace_id, started_at from traces where ${matchesFilter(filter)}
      order by md5(${seed} || trace_id::text) limit ${size}
    ) sample order by started_at desc, trace_id desc`.execute(db);
  return rows.map(({ trace_id }) => trace_id);
}

/**
 * How many traces that had arrived `by` some time, which is by default now, are about to settle. Those that are due
 * much later have no top span, and so are no finished runs.
 */
export async function countUnsettled(db: Sql, by?: Date): Promise<{ count: number; by: Date }> {
  // Rounded up, since a Date drops the microseconds.
  const clock = sql<{ now: Date }>`select now() + interval '1 ms' as now`;
  const time = by ?? ((await clock.execute(db)).rows[0]?.now as Date);
  const { rows } = await sql<{ count: number }>`
    select coalesce(sum(traces), 0) as count from (
      select lane, cardinality(trace_ids) as traces from notes where task is null and arrived_at <= ${time}
      union all select lane, 1 from waiting_traces where since <= ${time} and due_at <= ${new Date(time.getTime() + 3000)}
    ) by_lane`.execute(db);
  return { count: rows[0]?.count ?? 0, by: time };
}
