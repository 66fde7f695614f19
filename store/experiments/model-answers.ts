import { sql } from 'kysely';
import type { Sql } from '../schema.ts';

/** A `ModelCache` that outlives the process. An answer is kept for 30 days. */
export function storedAnswers(db: Sql): {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string): Promise<void>;
} {
  return {
    async get(key) {
      const { rows } = await sql<{ value: string }>`
        select value from model_answers where key = ${key} and expires_at > now()`.execute(db);
      return rows[0]?.value;
    },
    async set(key, value) {
      await sql`
        insert into model_answers (key, value, expires_at) values (${key}, ${value}, now() + interval '30 days')
        on conflict (key) do update set value = excluded.value, expires_at = excluded.expires_at`.execute(db);
    },
  };
}

/** Deletes some expired answers, and gives true if there may be more. */
export async function expireAnswers(db: Sql): Promise<boolean> {
  const { numAffectedRows } = await sql`
    delete from model_answers where key in (select key from model_answers where expires_at <= now() limit 2000)`.execute(
    db,
  );
  return Boolean(numAffectedRows);
}

/** An answer may quote a deleted trace, and nothing tells which does. */
export async function forgetAnswers(db: Sql): Promise<void> {
  await sql`delete from model_answers`.execute(db);
}
