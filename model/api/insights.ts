import { z } from 'zod';
import { problemSchema } from '../alert.ts';
import type { Route } from './route.ts';
import { estimateSchema } from './stats.ts';
import { traceSummarySchema } from './traces.ts';

const releaseSchema = z.object({ service: z.string().nullable(), version: z.string(), firstMs: z.number() });
export type Release = z.infer<typeof releaseSchema>;

const attentionSchema = z.object({
  problems: z.array(problemSchema).describe('Slices that are significantly worse or have dropped, the gravest first'),
  busiestOnly: z.int().nullable().describe('If there are more flows or models, how many of the busiest were looked at'),
  failingTools: z
    .array(z.object({ tool: z.string(), traces: z.int(), failed: z.int(), failureRate: estimateSchema }))
    .describe('Among the latest 3,000 traces: how many called each tool, and in how many it failed'),
  worstTraces: z.array(traceSummarySchema).describe('Among the same traces, those with the most scores not passed'),
});
export type Attention = z.infer<typeof attentionSchema>;

export const INSIGHT_ROUTES = {
  getAttention: {
    method: 'GET',
    path: '/api/attention',
    summary: 'What needs attention. Without `from`, in the last week',
    role: 'read',
    filter: true,
    response: attentionSchema,
  },
  listReleases: {
    method: 'GET',
    path: '/api/releases',
    summary:
      'When each `service.version` was first seen, oldest first. Heeds `service`, `environment`, `from` and `to`',
    role: 'read',
    filter: true,
    response: z.object({ releases: z.array(releaseSchema) }),
  },
} as const satisfies Record<string, Route>;
