import { type RawBuilder, sql } from 'kysely';
import { type Filter, toDate } from '../../model/filter.ts';
import { feedbackName } from '../../model/score.ts';
import { OUTCOMES } from './score-columns.ts';
import { matchesSearch } from './search.ts';
import { storedName } from './trace-writes.ts';

type Condition = RawBuilder<boolean>;
type Range = { min?: number; max?: number };

export const NAME_COLUMNS = {
  service: 'service',
  version: 'version',
  environment: 'environment',
  flow: 'flow',
  model: 'model',
  label: 'label',
  sessionId: 'session_id',
  userId: 'user_id',
} as const;

export const FLAGS = ['error', 'llm', 'production'] as const;

export function all(conditions: Condition[]): Condition {
  return conditions.length > 0 ? sql`(${sql.join(conditions, sql` and `)})` : sql`true`;
}

/** The filter as a condition on the table `traces`. */
export function matchesFilter(filter: Filter): Condition {
  const { from, to, tool, metadata = {}, search, duration, cost, score = {}, feedback = {} } = filter;
  const conditions: Condition[] = [];
  for (const [key, column] of Object.entries(NAME_COLUMNS)) {
    const name = filter[key as keyof typeof NAME_COLUMNS];
    if (name !== undefined) conditions.push(sql`${sql.ref(column)} = ${storedName(name)}`);
  }
  if (from !== undefined) conditions.push(sql`started_at >= ${toDate(from)}`);
  if (to !== undefined) conditions.push(sql`started_at < ${toDate(to)}`);
  for (const flag of FLAGS) {
    if (filter[flag] !== undefined) conditions.push(filter[flag] ? sql`${sql.ref(flag)}` : sql`not ${sql.ref(flag)}`);
  }
  if (tool !== undefined) conditions.push(sql`${storedName(tool)} = any(tools)`);
  for (const [key, value] of Object.entries(metadata)) {
    conditions.push(sql`metadata ->> ${storedName(key)} = ${storedName(value)}`);
  }
  if (duration) conditions.push(within(sql`duration_ms`, duration));
  if (cost) conditions.push(within(sql`cost_usd`, cost));
  for (const [metric, range] of Object.entries(score)) conditions.push(hasScore(metric, range));
  for (const [name, range] of Object.entries(feedback)) conditions.push(hasScore(feedbackName(name), range));
  if (search?.trim()) {
    conditions.push(
      sql`(traces.trace_id, traces.lane) in (select trace_id, lane from trace_texts where ${matchesSearch(search)})`,
    );
  }
  return all(conditions);
}

function within(value: RawBuilder<unknown>, { min, max }: Range): Condition {
  return all([
    ...(min === undefined ? [] : [sql<boolean>`${value} >= ${min}::float8`]),
    ...(max === undefined ? [] : [sql<boolean>`${value} <= ${max}::float8`]),
  ]);
}

function hasScore(metric: string, range: Range & { passed?: boolean }): Condition {
  const at = sql`array_position(score_metrics, ${storedName(metric)})`;
  const outcome =
    range.passed === undefined
      ? sql`>= ${sql.lit(OUTCOMES.scored)}`
      : sql`= ${sql.lit(range.passed ? OUTCOMES.passed : OUTCOMES.notPassed)}`;
  return all([sql`score_outcomes[${at}] ${outcome}`, within(sql`score_values[${at}]`, range)]);
}
