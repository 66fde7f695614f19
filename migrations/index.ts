import type { Migration } from 'kysely';
import * as traces from './001-traces.ts';

/** Applied in order of name, forward only. */
export const MIGRATIONS: Record<string, Migration> = {
  '001-traces': traces,
};
