import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    alter table lanes
      add unfinished integer not null default 0,
      add suspects uuid[] not null default '{}';

    create table names (
      dimension text,
      name text,
      seen_at timestamptz not null default now(),
      primary key (dimension, name)
    )`.execute(db);
}
