import { createHmac } from 'node:crypto';
import { hashOf } from './secrets.ts';

// Langfuse's SDKs send media without their key, to an address that the server gave them. Its ticket stands in for the
// key, at that one address, for a short time and in any process.

type Signer = { id: string; hash: string };

const LIFETIME_MS = 15 * 60_000;

export function addTicket(url: URL, key: Signer): void {
  url.searchParams.set('ticket', ticketFor(url, key, Date.now() + LIFETIME_MS));
}

/** The key that the address's ticket was made for, if that is valid. */
export function ticketHolder<Key extends Signer>(url: URL, keys: Key[]): Key | undefined {
  const ticket = url.searchParams.get('ticket') ?? '';
  const [id, expiry] = ticket.split('.');
  const key = keys.find((candidate) => candidate.id === id);
  // Comparing hashes keeps the time taken from showing how much of a guess was right.
  return key && Number(expiry) > Date.now() && hashOf(ticket) === hashOf(ticketFor(url, key, Number(expiry)))
    ? key
    : undefined;
}

function ticketFor(url: URL, { id, hash }: Signer, expiry: number): string {
  const query = [...url.searchParams].filter(([name]) => name !== 'ticket');
  const signed = JSON.stringify([url.pathname, query, expiry]);
  return `${id}.${expiry}.${createHmac('sha256', hash).update(signed).digest('hex')}`;
}
