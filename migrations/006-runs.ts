import { type Kysely, sql } from 'kysely';

const TABLES = `
create table runs (
  id uuid primary key,
  created_at timestamptz not null default now(),
  ended_at timestamptz,
  status text not null,
  runner text not null,
  name text,
  dataset text,
  dataset_id integer,
  dataset_version integer,
  source text,
  target text,
  metrics text[] not null,
  context json,
  fingerprint text,
  total integer,
  summary json,
  warnings text[] not null default '{}',
  error text,
  holder uuid,
  leased_until timestamptz not null default 'epoch',
  attempts integer not null default 0
);
create index on runs (created_at, id);
create index on runs (created_at) where status in ('queued', 'running');

create table run_inputs (
  run uuid not null,
  position integer not null,
  bytes integer not null,
  body text compression lz4 not null,
  primary key (run, position)
);

create table run_rows (
  run uuid not null,
  position integer not null,
  bytes integer not null,
  scored boolean not null,
  failing boolean not null,
  id_hash uuid not null,
  body text compression lz4 not null,
  primary key (run, position)
);
create index on run_rows (run, id_hash);

create table model_answers (
  key uuid primary key,
  expires_at timestamptz not null,
  value text compression lz4 not null
);
create index on model_answers (expires_at);
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql.raw(TABLES).execute(db);
}
