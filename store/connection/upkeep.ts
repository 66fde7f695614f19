import { sql } from 'kysely';
import type { Sql } from '../schema.ts';

/** Rows pass through these quickly, so dead rows would soon slow every poll, well before autovacuum's next round. */
const QUEUES = ['notes', 'waiting_traces', 'lanes', 'jobs', 'deliveries', 'traffic_deltas', 'score_deltas'];

const CHECKPOINT_AFTER_BYTES = 192 * 2 ** 20;

export async function vacuumQueues(db: Sql): Promise<void> {
  const { rows } = await sql<{ name: string }>`
    select relname as name from pg_stat_user_tables
    where schemaname = current_schema() and relname = any(${QUEUES}) and n_dead_tup > 500`.execute(db);
  // Truncating would take a lock that ingest has to wait for.
  for (const { name } of rows) await sql`vacuum (skip_locked, truncate false) ${sql.table(name)}`.execute(db);
}

/** What Postgres's background processes do, and PGlite has none of: vacuum, analyse and checkpoint. */
export async function tendEmbedded(db: Sql): Promise<void> {
  const { rows: tables } = await sql<{ name: string; bloated: boolean }>`
    select relname as name, bloated from pg_stat_user_tables,
      lateral (select n_dead_tup > 1000 + n_live_tup / 5 as bloated) dead
    where bloated or n_mod_since_analyze > 5000 + n_live_tup / 2`.execute(db);
  for (const { name, bloated } of tables) {
    await sql`${sql.raw(bloated ? 'vacuum (analyze)' : 'analyze')} ${sql.table(name)}`.execute(db);
  }
  const { rows } = await sql<{ bytes: number }>`
    select pg_current_wal_insert_lsn() - redo_lsn as bytes from pg_control_checkpoint()`.execute(db);
  if ((rows[0]?.bytes ?? 0) > CHECKPOINT_AFTER_BYTES) await sql`checkpoint`.execute(db);
}
