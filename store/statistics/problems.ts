import { sql } from 'kysely';
import type { Filter } from '../../model/filter.ts';
import type { Metric } from '../../model/metric.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from '../traces/filter-sql.ts';
import { OUTCOMES } from '../traces/score-columns.ts';
import { storedName } from '../traces/trace-writes.ts';

/** These questions are asked of this many of the latest matching traces, so their cost does not grow with the data. */
const RECENT_TRACES = 3000;

const NOT_PASSED = sql.lit(OUTCOMES.notPassed);

function recent(filter: Filter, columns: string, condition = sql`true`) {
  return sql`(
    select trace_id, started_at, ${sql.raw(columns)} from traces where ${matchesFilter(filter)} and ${condition}
    order by started_at desc limit ${RECENT_TRACES}) recent`;
}

/** The ids of the recent traces that did worst on a metric, or on `duration_ms`, `cost_usd` or `error`. */
export async function findWorst(
  db: Sql,
  filter: Filter,
  by: { metric: string; better: Metric['better'] } | { column: 'duration_ms' | 'cost_usd' | 'error' },
): Promise<string[]> {
  const at = sql`array_position(score_metrics, ${'metric' in by ? storedName(by.metric) : ''})`;
  const value = sql`score_values[${at}]`;
  const badness =
    'column' in by
      ? sql`${sql.ref(by.column)} desc nulls last`
      : sql`score_outcomes[${at}] = ${NOT_PASSED} desc, ${{ higher: value, lower: sql`-${value}`, zero: sql`-abs(${value})` }[by.better ?? 'higher']}`;
  const scored = 'metric' in by ? sql`score_outcomes[${at}] >= ${sql.lit(OUTCOMES.scored)}` : undefined;
  const { rows } = await sql<{ trace_id: string }>`
    select trace_id from ${recent(filter, 'score_metrics, score_outcomes, score_values, duration_ms, cost_usd, error', scored)}
    order by ${badness}, started_at desc limit 5`.execute(db);
  return rows.map(({ trace_id }) => trace_id);
}

/** The ids of the recent traces with the most scores that did not pass. */
export async function findMostFailing(db: Sql, filter: Filter, limit: number): Promise<string[]> {
  const failures = sql`cardinality(array_positions(score_outcomes, ${NOT_PASSED}::int2))`;
  const { rows } = await sql<{ trace_id: string }>`
    select trace_id from ${recent(filter, 'score_outcomes')} where ${failures} > 0
    order by ${failures} desc, started_at desc limit ${limit}`.execute(db);
  return rows.map(({ trace_id }) => trace_id);
}

/** Of the recent traces that called each tool, in how many it failed. The most failures come first. */
export async function countToolFailures(
  db: Sql,
  filter: Filter,
): Promise<{ tool: string; traces: number; failed: number }[]> {
  const { rows } = await sql<{ tool: string; traces: number; failed: number }>`
    select * from (
      select tool, count(*) as traces, count(*) filter (where tool = any(failed_tools)) as failed
      from ${recent(filter, 'tools, failed_tools')}, unnest(tools) tool group by tool
    ) counted where failed > 0 order by failed desc, tool limit 10`.execute(db);
  return rows;
}
