import { awaitTraces } from '../../evaluator/runs/arrived-traces.ts';
import { tracedCase } from '../../evaluator/targets/traced-case.ts';
import type { RUN_TRACE_ROUTES } from '../../model/api/run-traces.ts';
import type { TracedCase } from '../../model/run.ts';
import type { Services } from '../services.ts';
import { otlpOf } from './extraction.ts';
import type { Handlers } from './mount.ts';

export function runTraceHandlers(services: Services): Handlers<typeof RUN_TRACE_ROUTES> {
  return { awaitCases: ({ body }, { req }) => awaitCases(services, body, req.raw.signal) };
}

export async function awaitCases(
  { db, config, userCode }: Services,
  { traceIds, spans }: { traceIds: string[]; spans?: boolean },
  signal: AbortSignal,
): Promise<{ cases: TracedCase[] }> {
  const traces = await awaitTraces(db, traceIds, signal);
  const extractors = { rules: config.extractorRules, userCode };
  const cases = traces.map(async ({ trace, fragments }) => ({
    ...(await tracedCase(trace, extractors, config.prices)),
    otlp: spans ? otlpOf(fragments) : undefined,
  }));
  return { cases: await Promise.all(cases) };
}
