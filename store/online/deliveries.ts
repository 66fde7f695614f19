import { sql } from 'kysely';
import { fromNow } from '../connection/interval.ts';
import type { Sql } from '../schema.ts';

// An outbox: a message is written in the transaction that causes it, and sent afterwards, in order, until it is taken.

export type Delivery = { id: string; body: string; attempts: number };

/** Longer than any attempt may take. */
const LEASE = sql`interval '20 seconds'`;

export async function enqueueDelivery(trx: Sql, destination: string, body: object): Promise<void> {
  await sql`insert into deliveries (destination, body) values (${destination}, ${JSON.stringify(body)})`.execute(trx);
}

/** Leases a destination's oldest message, unless that is leased or waiting to be tried again. */
export async function claimDelivery(db: Sql, destination: string): Promise<Delivery | undefined> {
  const { rows } = await sql<Delivery>`
    update deliveries set due_at = now() + ${LEASE}, attempts = attempts + 1
    where id = (select id from deliveries where destination = ${destination} order by sequence limit 1) and due_at <= now()
    returning id, body::text, attempts`.execute(db);
  return rows[0];
}

export async function deleteDelivery(db: Sql, id: string): Promise<void> {
  await sql`delete from deliveries where id = ${id}`.execute(db);
}

export async function postponeDelivery(db: Sql, id: string, delayMs: number, error: string): Promise<void> {
  await sql`
    update deliveries set due_at = ${fromNow(delayMs)}, last_error = ${error} where id = ${id}`.execute(db);
}

/** Gives how many messages were older than `ageMs`, and so were dropped. */
export async function dropOldDeliveries(db: Sql, destination: string, ageMs: number): Promise<number> {
  const { numAffectedRows } = await sql`
    delete from deliveries where destination = ${destination} and created_at < ${fromNow(-ageMs)}`.execute(db);
  return Number(numAffectedRows);
}

export type Outbox = { waiting: number; lastError: string | null };

export async function readOutboxes(db: Sql): Promise<Map<string, Outbox>> {
  const { rows } = await sql<Outbox & { destination: string }>`
    select destination, count(*) as waiting, max(last_error) as "lastError" from deliveries group by destination`.execute(
    db,
  );
  return new Map(rows.map(({ destination, ...outbox }) => [destination, outbox]));
}
