import { awaitTraces } from '../../evaluator/runs/arrived-traces.ts';
import { tracedCase } from '../../evaluator/targets/traced-case.ts';
import type { RUN_TRACE_ROUTES } from '../../model/api/run-traces.ts';
import type { TracedCase } from '../../model/run.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function runTraceHandlers(services: Services): Handlers<typeof RUN_TRACE_ROUTES> {
  return { awaitCases: ({ body }, { req }) => awaitCases(services, body.traceIds, req.raw.signal) };
}

export async function awaitCases(
  { db, config, userCode }: Services,
  traceIds: string[],
  signal: AbortSignal,
): Promise<{ cases: TracedCase[] }> {
  const traces = await awaitTraces(db, traceIds, signal);
  const extractors = { rules: config.extractorRules, userCode };
  return { cases: await Promise.all(traces.map((trace) => tracedCase(trace, extractors, config.prices))) };
}
