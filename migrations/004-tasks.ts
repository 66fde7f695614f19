import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table tasks (
      id uuid primary key default gen_random_uuid(),
      created_at timestamptz not null default now(),
      kind text not null,
      rule text,
      filter json not null,
      total integer not null default 0,
      dropped integer not null default 0,
      cancelled boolean not null default false
    )`.execute(db);
}
