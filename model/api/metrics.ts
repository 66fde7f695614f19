import { z } from 'zod';
import type { Route } from './route.ts';

const metricInfoSchema = z.object({
  name: z.string(),
  description: z.string().nullable(),
  version: z.string(),
  range: z.tuple([z.number(), z.number()]).nullable(),
  better: z.enum(['higher', 'lower', 'zero']),
  passMark: z.number().nullable(),
  requires: z.array(z.string()),
  isDefault: z.boolean().describe('It runs on every trace'),
  modelCalls: z.int().describe('The most calls to a judge or embedder for one case'),
  unavailable: z.string().nullable().describe('Why it cannot run, and what to configure'),
});
export type MetricInfo = z.infer<typeof metricInfoSchema>;

export const METRIC_ROUTES = {
  listMetrics: {
    method: 'GET',
    path: '/api/metrics',
    summary: 'The built-in and configured metrics',
    role: 'read',
    response: z.object({ metrics: z.array(metricInfoSchema), judge: z.string().nullable() }),
  },
} as const satisfies Record<string, Route>;
