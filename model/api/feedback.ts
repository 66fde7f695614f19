import { z } from 'zod';
import { nameSchema } from '../rule.ts';
import { traceIdSchema } from '../schemas.ts';
import type { Route } from './route.ts';
import { estimateSchema } from './stats.ts';

const givenSchema = z.object({
  traceId: traceIdSchema.describe('The trace need not have arrived yet'),
  name: nameSchema.describe('What was rated. A label named after a metric is compared with its verdicts'),
  value: z.union([z.boolean(), z.number()], { error: 'must be true (good), false (bad) or a number' }),
  comment: z.string().max(10_000).optional(),
  author: z.string().max(200).optional().describe("Giving it again replaces this author's earlier value"),
});

export const feedbackSchema = givenSchema.extend({ source: z.enum(['user', 'reviewer']), createdMs: z.number() });
export type Feedback = z.infer<typeof feedbackSchema>;

const agreementSchema = z.object({
  metric: z.string(),
  version: z.string(),
  label: z.string(),
  count: z.int().describe('Traces with both a verdict and a label'),
  confusion: z.object({ bothPass: z.int(), bothFail: z.int(), onlyJudgePasses: z.int(), onlyHumanPasses: z.int() }),
  agreement: estimateSchema,
  kappa: estimateSchema.describe("Cohen's; null while both sides have given one and the same verdict throughout"),
  disagreements: z.array(z.object({ traceId: z.string(), judgePassed: z.boolean() })).describe('The latest 100'),
});
export type Agreement = z.infer<typeof agreementSchema>;

const done = z.object({});

export const FEEDBACK_ROUTES = {
  addFeedback: {
    method: 'POST',
    path: '/api/feedback',
    summary: "Attach an end user's feedback to a trace",
    role: 'ingest',
    body: givenSchema.extend({ source: z.literal('user', "reviewers' labels go to /api/labels").optional() }).strict(),
    response: done,
  },
  addLabel: {
    method: 'POST',
    path: '/api/labels',
    summary: "Attach a reviewer's label to a trace",
    role: 'review',
    body: givenSchema.strict(),
    response: done,
  },
  deleteLabel: {
    method: 'DELETE',
    path: '/api/labels/:traceId/:name',
    summary: 'Take a label back',
    role: 'review',
    params: givenSchema.pick({ traceId: true, name: true }),
    query: givenSchema.pick({ author: true }),
    response: done,
  },
  listLabelNames: {
    method: 'GET',
    path: '/api/labels',
    summary: 'The names under which reviewers have labelled, the 100 most used first',
    role: 'read',
    response: z.object({ names: z.array(z.string()) }),
  },
  getAgreement: {
    method: 'GET',
    path: '/api/agreement',
    summary: "How each metric's verdicts agree with reviewers' true-or-false labels",
    role: 'read',
    filter: true,
    query: z.object({
      labelName: z.string().optional().describe('Compare every metric with this label, not with its own namesake'),
    }),
    response: z.object({ metrics: z.array(agreementSchema) }),
  },
  getReviewQueue: {
    method: 'GET',
    path: '/api/review',
    summary: 'Recent traces that lack a label, in an order that does not depend on their scores',
    role: 'read',
    filter: true,
    query: z.object({ labelName: nameSchema, limit: z.coerce.number().int().min(1).max(200).default(20) }),
    response: z.object({ traceIds: z.array(z.string()) }),
  },
} as const satisfies Record<string, Route>;
