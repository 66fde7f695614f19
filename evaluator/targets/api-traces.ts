import type { Client } from '../../model/api/client.ts';
import { MAX_AWAITED_TRACES } from '../../model/api/run-traces.ts';
import type { TracedCase } from '../../model/run.ts';
import type { Destination, Traces } from './traces.ts';

type Waiter = { resolve(traced: TracedCase | undefined): void; reject(error: unknown): void };

/** The traces that a server receives. All rows that are waiting share one request. */
export function apiTraces(destination: Destination, client: Pick<Client, 'awaitCases'>): Traces {
  const waiters = new Map<string, Waiter>();
  let asking: AbortController | undefined;

  async function ask(): Promise<void> {
    while (waiters.size > 0) {
      asking = new AbortController();
      const { signal } = asking;
      try {
        const traceIds = [...waiters.keys()].slice(0, MAX_AWAITED_TRACES);
        const { cases } = await client.awaitCases({ body: { traceIds }, signal });
        for (const traced of cases) waiters.get(traced.evalCase.id)?.resolve(traced);
      } catch (error) {
        if (!signal.aborted) for (const waiter of [...waiters.values()]) waiter.reject(error);
      }
    }
    asking = undefined;
  }

  function caseOf(traceId: string, signal: AbortSignal): Promise<TracedCase | undefined> {
    return new Promise((resolve, reject) => {
      const leaving =
        <Value>(settle: (value: Value) => void) =>
        (value: Value): void => {
          waiters.delete(traceId);
          signal.removeEventListener('abort', giveUp);
          if (waiters.size === 0) asking?.abort();
          settle(value);
        };
      const giveUp = (): void => leaving(resolve)(undefined);
      waiters.set(traceId, { resolve: leaving(resolve), reject: leaving(reject) });
      signal.addEventListener('abort', giveUp);
      if (!asking) void ask();
    });
  }

  return { ...destination, caseOf };
}
