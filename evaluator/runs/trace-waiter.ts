import type { Target } from '../targets/target.ts';
import type { TracedCase, Traces } from '../targets/traces.ts';

type Options = { target: Target; traces: Traces; onWarning?(message: string): void };

/** OpenTelemetry's SDKs export every 5 s. */
const TRACE_WAIT_MS = 10_000;

/**
 * Gives a function that waits for a row's trace. If the first wait passes with no trace seen at all, the target is
 * taken to send none, and no row waits again.
 */
export function traceWaiter(options: Options, signal: AbortSignal): (id: string) => Promise<TracedCase | undefined> {
  const { target, traces, onWarning } = options;
  const { traceWaitMs = TRACE_WAIT_MS } = target;
  const waits = new Set<AbortController>();
  const endWaits = (): void => {
    for (const wait of waits) wait.abort();
  };
  signal.addEventListener('abort', endWaits);
  let [seen, missed] = [false, false];

  return async (traceId) => {
    signal.throwIfAborted();
    if (traceWaitMs === 0 || (missed && !seen)) return undefined;
    const wait = new AbortController();
    const timer = setTimeout(() => wait.abort(), traceWaitMs);
    waits.add(wait);
    const traced = await traces.caseOf(traceId, wait.signal).finally(() => {
      clearTimeout(timer);
      waits.delete(wait);
    });
    signal.throwIfAborted();
    if (traced) seen = true;
    else if (!missed) {
      missed = true;
      if (!seen) endWaits();
      onWarning?.(
        `${seen ? 'A' : 'No'} trace of ${target.name} ${seen ? 'had not reached' : 'reached'} ${traces.url} after ` +
          `${traceWaitMs / 1000} s. Rows without a trace lack the context and tool calls of their run.`,
      );
    }
    return traced;
  };
}
