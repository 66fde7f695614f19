import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql } from '../../store/schema.ts';
import { countUnsettled } from '../../store/traces/trace-samples.ts';

/** Waits for what has arrived by now, and not for what comes later. Gives how many traces are still left. */
export async function awaitSettling(db: Sql, patienceMs: number, ...signals: AbortSignal[]): Promise<number> {
  let { count, by } = await countUnsettled(db);
  for (const deadline = Date.now() + patienceMs; count > 0 && Date.now() < deadline; ) {
    if (signals.some(({ aborted }) => aborted)) break;
    await sleep(100);
    ({ count } = await countUnsettled(db, by));
  }
  return count;
}
