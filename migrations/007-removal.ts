import { type Kysely, sql } from 'kysely';

const TABLES = `
create table tombstones (
  trace_id uuid not null,
  lane smallint not null,
  created_at timestamptz not null default now(),
  primary key (trace_id, lane)
);

-- A deleted session or user, by a hash of its id.
create table erased_subjects (subject uuid primary key, erased_at timestamptz not null);
create index on erased_subjects (erased_at);

-- Traces that arrived before this may have expired.
create table expiry (horizon timestamptz not null);
insert into expiry values ('epoch');

create index on traces (lane, first_arrived_at);
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql.raw(TABLES).execute(db);
}
