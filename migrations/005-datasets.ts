import { type Kysely, sql } from 'kysely';

// An example is stored once, with the versions that hold it: from `added_in` up to, and without, `removed_in`.

const TABLES = `
create table datasets (
  id integer generated always as identity primary key,
  name text not null unique,
  type text not null,
  description text not null,
  target text,
  version integer not null default 0,
  writer uuid,
  leased_until timestamptz not null default 'epoch',
  created_at timestamptz not null default now()
);

create table dataset_versions (
  dataset integer not null references datasets on delete cascade,
  version integer not null,
  size integer not null,
  first_position integer not null,
  next_position integer not null,
  added integer not null,
  changed integer not null,
  removed integer not null,
  created_at timestamptz not null default now(),
  primary key (dataset, version)
);

create table examples (
  dataset integer not null,
  position integer not null,
  added_in integer not null,
  removed_in integer,
  bytes integer not null,
  id_hash uuid not null,
  body text compression lz4 not null,
  primary key (dataset, position, added_in)
);
create index on examples (dataset, id_hash);
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql.raw(TABLES).execute(db);
}
