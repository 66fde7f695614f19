import { type Kysely, sql } from 'kysely';

const TABLES = `
create table rules (
  name text primary key,
  -- Null for a rule of the config, whose row holds only its state.
  definition json,
  paused text
);

create table rule_spending (
  rule text,
  day date,
  calls integer not null,
  usd float8 not null,
  primary key (rule, day)
);

create table rule_demand (
  rule text,
  hour timestamptz,
  calls float8 not null,
  primary key (rule, hour)
);

create table jobs (
  trace_id uuid not null,
  lane smallint not null,
  scope text not null,
  span_id text not null,
  metric text not null,
  rule text not null,
  probability float8 not null,
  calls smallint not null,
  session json,
  task uuid,
  due_at timestamptz not null,
  lease uuid,
  attempts smallint not null default 0,
  primary key (trace_id, lane, scope, span_id, metric)
);
-- Whether a job is paid for, and whether it has a task. As numbers, since the planner rewrites a test of a boolean.
create index on jobs (lane, least(calls, 1), num_nonnulls(task), due_at);

create table scores (
  trace_id uuid not null,
  lane smallint not null,
  scope text not null,
  span_id text not null,
  metric text not null,
  rule text not null,
  probability float8 not null,
  calls smallint not null,
  session_key uuid,
  input_hash text not null,
  score json compression lz4 not null,
  created_at timestamptz not null default now(),
  superseded_at timestamptz
);
create unique index on scores (trace_id, lane, scope, span_id, metric) where superseded_at is null;
create index on scores (trace_id) where superseded_at is not null;
create index on scores (session_key) where session_key is not null;

create table feedback (
  trace_id uuid not null,
  lane smallint not null,
  name text not null,
  source text not null,
  author text not null,
  value float8 not null,
  passed boolean,
  comment text,
  created_at timestamptz not null default now(),
  primary key (trace_id, lane, name, source, author)
);
create index on feedback (name, created_at);

create table alerts (name text primary key, definition json not null);

create table incidents (
  id uuid primary key default gen_random_uuid(),
  alert text not null,
  slice_key uuid not null,
  problem json not null,
  level float8,
  fired_at timestamptz not null default now(),
  resolved_at timestamptz
);
create unique index on incidents (alert, slice_key) where resolved_at is null;
create index on incidents (fired_at);

create table deliveries (
  id uuid primary key default gen_random_uuid(),
  sequence bigint generated always as identity,
  destination text not null,
  body json compression lz4 not null,
  created_at timestamptz not null default now(),
  due_at timestamptz not null default now(),
  attempts integer not null default 0,
  last_error text
);
create index on deliveries (destination, sequence);
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql.raw(TABLES).execute(db);
}
