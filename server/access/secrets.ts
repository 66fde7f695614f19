import { createHash, randomBytes } from 'node:crypto';
import type { KeyRole } from '../../model/api/route.ts';
import type { NewKey } from '../../store/keys.ts';

export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

/** A secret has 192 random bits, so a slow hash would add nothing, and a look-up by hash gives nothing away by timing. */
export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

/** A key to show once, and what may be stored of it. */
export function newKey(name: string, role: KeyRole): { key: string; stored: NewKey } {
  const key = `tgk_${newSecret()}`;
  return { key, stored: { name, role, hash: hashOf(key), hint: key.slice(0, 8) } };
}
