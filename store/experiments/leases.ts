import { fromNow } from '../connection/interval.ts';

/** A dataset's writer, or whoever works on a run, is taken for dead this long after its last sign of life. */
const LEASE_MS = 15_000;

export const LEASE_END = fromNow(LEASE_MS);
