import { type Kysely, sql } from 'kysely';

const TABLES = `
-- A revoked key keeps its row, so that revoking the last one never opens the server.
create table api_keys (
  id uuid primary key default gen_random_uuid(),
  name text not null,
  role text not null,
  hash text not null unique,
  hint text not null,
  created_at timestamptz not null default now(),
  revoked_at timestamptz
);
create unique index on api_keys (name) where revoked_at is null;

create table sign_ins (
  hash text primary key,
  key_id uuid not null references api_keys,
  expires_at timestamptz not null
);
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql.raw(TABLES).execute(db);
}
