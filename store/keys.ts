import { type Generated, type Selectable, sql } from 'kysely';
import type { KeyRole } from '../model/api/route.ts';
import { LOCKS } from './connection/migrate.ts';
import type { Sql } from './schema.ts';

export type KeyTables = {
  api_keys: NewKey & { id: Generated<string>; created_at: Generated<Date>; revoked_at: Date | null };
  sign_ins: { hash: string; key_id: string; expires_at: Date };
};

export type NewKey = { name: string; role: KeyRole; hash: string; hint: string };
export type KeyRow = Selectable<KeyTables['api_keys']>;

/** Revoked ones too. */
export function readKeys(db: Sql): Promise<KeyRow[]> {
  return db.selectFrom('api_keys').selectAll().orderBy('created_at').execute();
}

/** Undefined if a key in use has that name. */
export function insertKey(db: Sql, key: NewKey): Promise<KeyRow | undefined> {
  return db
    .insertInto('api_keys')
    .values(key)
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
}

/** Stores the key unless there has ever been an admin key. Of several processes that try at once, one succeeds. */
export function insertFirstAdminKey(db: Sql, key: NewKey): Promise<KeyRow | undefined> {
  return db.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(${LOCKS.schema})`.execute(trx);
    const existing = await trx.selectFrom('api_keys').select('id').where('role', '=', 'admin').executeTakeFirst();
    return existing ? undefined : insertKey(trx, key);
  });
}

/** Undefined if no key in use has that name. */
export function revokeKey(db: Sql, name: string): Promise<KeyRow | undefined> {
  return db
    .updateTable('api_keys')
    .set({ revoked_at: sql`now()` })
    .where('name', '=', name)
    .where('revoked_at', 'is', null)
    .returningAll()
    .executeTakeFirst();
}

/** Also forgets the sign-ins that have expired. */
export async function insertSignIn(db: Sql, hash: string, keyId: string, seconds: number): Promise<void> {
  await db.deleteFrom('sign_ins').where('expires_at', '<', sql<Date>`now()`).execute();
  const expiry = sql<Date>`now() + make_interval(secs => ${seconds})`;
  await db.insertInto('sign_ins').values({ hash, key_id: keyId, expires_at: expiry }).execute();
}

/** The key behind a sign-in that is still valid. */
export function findSignIn(db: Sql, hash: string): Promise<KeyRow | undefined> {
  return db
    .selectFrom('sign_ins')
    .innerJoin('api_keys', 'api_keys.id', 'key_id')
    .selectAll('api_keys')
    .where('sign_ins.hash', '=', hash)
    .where('expires_at', '>', sql<Date>`now()`)
    .where('revoked_at', 'is', null)
    .executeTakeFirst();
}

export async function deleteSignIn(db: Sql, hash: string): Promise<void> {
  await db.deleteFrom('sign_ins').where('hash', '=', hash).execute();
}
