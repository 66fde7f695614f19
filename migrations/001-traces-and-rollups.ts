import { type Kysely, sql } from 'kysely';

// Every per-trace table has the lane in its unique keys, so that Citus can distribute it by lane.

// Names are only ever matched and grouped, which a language's rules of order would slow down.
const EXACT = 'collate "C"';

const DIMENSIONS = ['service', 'version', 'environment', 'flow', 'model'].map((name) => `${name} text ${EXACT}`).join();

const ROLLUPS = {
  traffic: `latency_bin smallint,
    traces float8, errors float8, duration_ms float8, input_tokens float8, output_tokens float8,
    priced float8, cost_usd float8`,
  score: `metric text ${EXACT}, metric_version text ${EXACT}, outcome smallint, value_bin smallint,
    n float8, w float8, wx float8, w2 float8, w2x float8, w2x2 float8`,
};

const TABLES = `
create table fragments (
  arrived_at timestamptz not null default now(),
  trace_id uuid not null,
  lane smallint not null,
  format smallint not null,
  has_top boolean not null,
  body bytea compression lz4 not null
) partition by range (arrived_at);
-- Keeps a compressed body in its row, which saves the writes to a TOAST table and its index.
alter table fragments alter body set storage main;
create index on fragments (trace_id);

create table notes (
  id uuid not null default gen_random_uuid(),
  arrived_at timestamptz not null default now(),
  lane smallint not null,
  task uuid,
  trace_ids uuid[] not null,
  primary key (lane, id)
);
create index on notes (lane, (task is not null), arrived_at);

create table waiting_traces (
  lane smallint not null,
  trace_id uuid not null,
  since timestamptz not null,
  due_at timestamptz not null,
  primary key (trace_id, lane)
);
create index on waiting_traces (lane, due_at);

create table lanes (
  lane smallint primary key,
  token integer not null default 0,
  leased_until timestamptz not null default 'epoch',
  traces bigint not null default 0,
  spans bigint not null default 0
);
insert into lanes (lane) select generate_series(0, 15);

create table traces (
  trace_id uuid not null,
  started_at timestamptz not null,
  first_arrived_at timestamptz not null,
  last_arrived_at timestamptz not null,
  duration_ms float8 not null,
  cost_usd float8,
  input_tokens float8,
  output_tokens float8,
  revision integer not null,
  fragment_count integer not null,
  span_count integer not null,
  lane smallint not null,
  own_scores smallint not null,
  llm boolean not null,
  production boolean not null,
  error boolean not null,
  incomplete boolean not null,
  ${DIMENSIONS},
  session_id text ${EXACT},
  user_id text ${EXACT},
  label text ${EXACT},
  tools text[] not null,
  failed_tools text[] not null,
  metadata jsonb,
  score_metrics text[] ${EXACT} not null,
  score_versions text[] ${EXACT} not null,
  score_outcomes smallint[] not null,
  score_values float8[] not null,
  score_weights float8[] not null,
  primary key (trace_id, lane)
);
create index on traces (started_at, trace_id);
create index on traces (flow, started_at);
create index on traces (session_id, started_at) where session_id is not null;
create index on traces (user_id, started_at) where user_id is not null;
create index on traces (label, started_at) where label is not null;
create index on traces (started_at) where error;

create table trace_texts (
  trace_id uuid not null,
  lane smallint not null,
  words tsvector compression lz4 not null,
  prompt text compression lz4,
  response text compression lz4,
  details json compression lz4 not null,
  primary key (trace_id, lane)
) with (toast_tuple_target = 8160);
create index on trace_texts using gin (words);
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql.raw(TABLES).execute(db);
  for (const [name, columns] of Object.entries(ROLLUPS)) {
    await sql
      .raw(`
        create table ${name}_deltas (lane smallint not null, bucket timestamptz not null, first_at timestamptz, ${DIMENSIONS}, ${columns});
        create table ${name}_rollups (
          grain text, bucket timestamptz, series uuid, first_at timestamptz, ${DIMENSIONS}, ${columns},
          primary key (grain, bucket, series)
        ) with (fillfactor = 80)`)
      .execute(db);
  }
}
