import { createHmac } from 'node:crypto';
import type { KeyRow } from '../../store/keys.ts';
import { hashOf } from './secrets.ts';

// A ticket stands in for a key where that would be exposed: in an address, or in an app that is being evaluated. It can
// only send traces, it ends at a set time or with its key, and any process can check it.

export type Key = Pick<KeyRow, 'id' | 'name' | 'role' | 'hash'> & { expiresAt?: number };

const PREFIX = 'tgt_';

export const isTicket = (presented: string): boolean => presented.startsWith(PREFIX);

/** One that is made with a ticket ends no later than that. */
export function ticketFor(key: Key, lifetimeMs: number): string {
  return signed(key, Math.min(Date.now() + lifetimeMs, key.expiresAt ?? Infinity));
}

/** What a ticket is good for, if one of `keys` made it and its time has not passed. */
export function readTicket(ticket: string, keys: Key[]): Key | undefined {
  const [id, expiry] = ticket.slice(PREFIX.length).split('_');
  const expiresAt = Number(expiry);
  const key = keys.find((candidate) => candidate.id === id);
  // Comparing hashes keeps the time taken from showing how much of a guess was right.
  const isValid = key && expiresAt > Date.now() && hashOf(ticket) === hashOf(signed(key, expiresAt));
  return isValid ? { ...key, role: 'ingest', expiresAt } : undefined;
}

function signed({ id, hash }: Key, expiresAt: number): string {
  return `${PREFIX}${id}_${expiresAt}_${createHmac('sha256', hash).update(String(expiresAt)).digest('hex')}`;
}
