import { awaitTraces } from '../../evaluator/runs/arrived-traces.ts';
import { tracedCase } from '../../evaluator/targets/traced-case.ts';
import type { RUN_TRACE_ROUTES } from '../../model/api/run-traces.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function runTraceHandlers({ db, config, userCode }: Services): Handlers<typeof RUN_TRACE_ROUTES> {
  return {
    async awaitCases({ body }, { req }) {
      const traces = await awaitTraces(db, body.traceIds, req.raw.signal);
      const extractors = { rules: config.extractorRules, userCode };
      return { cases: await Promise.all(traces.map((trace) => tracedCase(trace, extractors, config.prices))) };
    },
  };
}
