import { insertFirstAdminKey } from '../../store/keys.ts';
import type { Services } from '../services.ts';
import { isLoopback } from './origins.ts';
import { newKey } from './secrets.ts';

/** A server beyond loopback lets nobody in without a key, so its first start makes one. Later starts give nothing. */
export async function makeFirstAdminKey({ options, db }: Services): Promise<string | undefined> {
  if (isLoopback(options.host)) return undefined;
  const { key, stored } = newKey('admin', 'admin');
  return (await insertFirstAdminKey(db, stored)) && key;
}
