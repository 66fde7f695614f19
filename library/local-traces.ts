import { getRequestListener } from '@hono/node-server';
import type { Collector } from '../collector/collector.ts';
import { MEMORY_BUDGET_BYTES } from '../collector/limits.ts';
import { MemoryBudget } from '../collector/memory-budget.ts';
import { collectorRoutes } from '../collector/routes.ts';
import { hasArrived, QUIET_MS } from '../evaluator/targets/traced-case.ts';
import type { Traces } from '../evaluator/targets/traces.ts';
import type { TracedCase } from '../model/run.ts';
import type { Trace } from '../model/span.ts';
import { assembleTrace } from '../otlp/assemble.ts';
import { type Fragment, splitByTrace } from '../otlp/split.ts';
import { listen } from '../server/listen.ts';

/** Traces that no row asks for, such as those of an app's evaluators, are dropped, the oldest first. */
const MAX_TRACES = 10_000;

/** Receives a run's spans on a free loopback port, and keeps each trace in memory until its row has taken it. */
export async function localTraces(
  toCase: (trace: Trace) => Promise<TracedCase>,
  onFragments?: (fragments: Fragment[]) => void,
): Promise<Traces & { close(): Promise<void> }> {
  const arrived = new Map<string, Fragment[]>();
  const watchers = new Map<string, NodeJS.Timeout>();

  function keep(fragment: Fragment): void {
    const { traceId } = fragment;
    if (!arrived.get(traceId)?.push(fragment)) arrived.set(traceId, [fragment]);
    if (arrived.size > MAX_TRACES) arrived.delete(arrived.keys().next().value as string);
    watchers.get(traceId)?.refresh();
  }

  function traceOf(traceId: string, signal: AbortSignal): Promise<Trace | undefined> {
    return new Promise((resolve) => {
      function finish(trace?: Trace): void {
        clearTimeout(watchers.get(traceId));
        watchers.delete(traceId);
        arrived.delete(traceId);
        resolve(trace);
      }
      function check(): void {
        const trace = assembleTrace(traceId, arrived.get(traceId) ?? []);
        if (hasArrived(trace)) finish(trace);
      }
      watchers.set(traceId, setTimeout(check, QUIET_MS));
      signal.addEventListener('abort', () => finish());
    });
  }

  const budget = new MemoryBudget(MEMORY_BUDGET_BYTES);
  const hold: Collector['hold'] = (work) => {
    const memory = budget.reserve();
    return work(memory).finally(memory.release);
  };
  const collector: Collector = {
    hold,
    receive: (signal, read) =>
      hold(async (memory) => {
        const { fragments, rejections } = splitByTrace(signal, (await read(memory)).request);
        onFragments?.(fragments);
        fragments.forEach(keep);
        return rejections;
      }),
  };
  // The globals belong to the user's process.
  const handle = getRequestListener(collectorRoutes(collector).fetch as never, { overrideGlobalObjects: false });
  const { port, close } = await listen(handle, '127.0.0.1', 0);
  return {
    url: `http://127.0.0.1:${port}`,
    temporary: true,
    caseOf: (traceId, signal) => traceOf(traceId, signal).then((trace) => trace && toCase(trace)),
    close,
  };
}
