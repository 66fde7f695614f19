import { sql } from 'kysely';

/** A dataset's writer, or whoever works on a run, is taken for dead this long after its last sign of life. */
const LEASE_SECONDS = 15;

export const LEASE_END = sql<Date>`now() + ${sql.lit(`${LEASE_SECONDS} s`)}::interval`;
