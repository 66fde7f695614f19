import { type RawBuilder, sql } from 'kysely';

export function interval(ms: number): RawBuilder<unknown> {
  return sql`${sql.lit(`${ms} ms`)}::interval`;
}

/** By the database's clock, which all processes share. */
export function fromNow(ms: number): RawBuilder<Date> {
  return sql`(now() + ${interval(ms)})`;
}
