import { z } from 'zod';
import {
  evalCaseSchema,
  noticeSchema,
  scoreSchema,
  sourcesSchema,
  traceFactsSchema,
  traceIdSchema,
} from '../schemas.ts';
import { logViewSchema, spanViewSchema } from '../trace-views.ts';
import { feedbackSchema } from './feedback.ts';
import type { Route } from './route.ts';

const traceSchema = traceFactsSchema.extend({
  traceId: z.string(),
  scores: z.array(scoreSchema),
  failure: z.string().nullable().describe('Why the trace could not be processed'),
});

export const traceSummarySchema = traceSchema.extend({
  prompt: z.string().nullable().describe('The start of its text'),
  response: z.string().nullable().describe('The start of its text'),
  spanCount: z.int(),
});
export type TraceSummary = z.infer<typeof traceSummarySchema>;

const ruleOutcomeSchema = z.object({
  rule: z.string(),
  metric: z.string(),
  state: z.enum([
    'scored',
    'filtered_out',
    'not_sampled',
    'missing_field',
    'over_budget',
    'waiting',
    'failed',
    'not_applied',
  ]),
  reason: z.string().nullable(),
});
export type RuleOutcome = z.infer<typeof ruleOutcomeSchema>;

const traceDetailSchema = traceSchema.extend({
  revision: z.int().describe('How often the trace has been derived; 0 until it settles'),
  evalCase: evalCaseSchema.nullable().describe('Null until the trace settles'),
  sources: sourcesSchema,
  notices: z.array(noticeSchema),
  spans: z.array(spanViewSchema),
  logs: z.array(logViewSchema),
  rules: z.array(ruleOutcomeSchema).describe('Whether each rule has scored it, and why not'),
  supersededScores: z.array(z.object({ score: scoreSchema, createdMs: z.number(), supersededMs: z.number() })),
  feedback: z.array(feedbackSchema),
});
export type TraceDetail = z.infer<typeof traceDetailSchema>;

const statusSchema = z.object({
  traces: z.int().describe('Settled traces'),
  spans: z.int().describe('Their distinct spans'),
  backlog: z.int().describe('Work still to do; 0 when idle'),
});
export type Status = z.infer<typeof statusSchema>;

export const pageSchema = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  cursor: z.string().optional(),
});

export const TRACE_ROUTES = {
  getStatus: {
    method: 'GET',
    path: '/api/status',
    summary: 'Totals and backlog',
    role: 'read',
    response: statusSchema,
  },
  listTraces: {
    method: 'GET',
    path: '/api/traces',
    summary: 'Settled traces, newest first',
    role: 'read',
    filter: true,
    query: pageSchema,
    response: z.object({ traces: z.array(traceSummarySchema), cursor: z.string().nullable() }),
  },
  getTrace: {
    method: 'GET',
    path: '/api/traces/:traceId',
    summary: 'One trace with its case, scores and spans',
    role: 'read',
    params: z.object({ traceId: traceIdSchema }),
    response: traceDetailSchema,
  },
} as const satisfies Record<string, Route>;
