import type { TracedCase } from '../../model/run.ts';
import type { Target, TargetReply } from '../targets/target.ts';
import type { Traces } from '../targets/traces.ts';

type Options = { target: Target; traces: Traces; onWarning?(message: string): void };

const TRACE_WAIT_MS = 10_000;

/**
 * Gives a function that waits for a row's trace. If the first wait passes with no trace seen at all, the target is
 * taken to send none, and no row waits again.
 */
export function traceWaiter(
  options: Options,
  signal: AbortSignal,
): (reply: TargetReply) => Promise<TracedCase | undefined> {
  const { target, traces, onWarning } = options;
  const { traceWaitMs = TRACE_WAIT_MS } = target;
  const waits = new Set<AbortController>();
  const endWaits = (): void => {
    for (const wait of waits) wait.abort();
  };
  signal.addEventListener('abort', endWaits);
  let [seen, missed, ruleFailed] = [false, false, false];

  return async ({ traceId, sendTrace }) => {
    signal.throwIfAborted();
    if (traceId === undefined || traceWaitMs === 0 || (missed && !seen)) return undefined;
    const wait = new AbortController();
    const timer = setTimeout(() => wait.abort(), traceWaitMs);
    waits.add(wait);
    const traced = await new Promise<TracedCase | undefined>((resolve, reject) => {
      traces.caseOf(traceId, wait.signal).then(resolve, reject);
      sendTrace?.(wait.signal).catch((error) => wait.signal.aborted || reject(error));
    }).finally(() => {
      wait.abort();
      clearTimeout(timer);
      waits.delete(wait);
    });
    signal.throwIfAborted();
    const notice = traced?.notices.find(({ code }) => code === 'extractor_failed');
    if (notice && !ruleFailed) onWarning?.(notice.message);
    ruleFailed ||= notice !== undefined;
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
