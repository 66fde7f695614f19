import { z } from 'zod';
import { tracedCaseSchema } from '../run.ts';
import { traceIdSchema } from '../schemas.ts';
import { otlpSchema } from './extraction.ts';
import type { Route } from './route.ts';

export const MAX_AWAITED_TRACES = 1000;

export const RUN_TRACE_ROUTES = {
  awaitCases: {
    method: 'POST',
    path: '/api/traces/cases',
    summary: 'The cases of those traces whose top span has arrived, settled or not. Waits up to 1 s for one',
    role: 'read',
    body: z.strictObject({
      traceIds: z.array(traceIdSchema).max(MAX_AWAITED_TRACES),
      spans: z.boolean().optional().describe('Gives `otlp`'),
    }),
    response: z.object({ cases: z.array(tracedCaseSchema.extend({ otlp: otlpSchema.optional() })) }),
  },
} as const satisfies Record<string, Route>;
