import { z } from 'zod';
import { filterSchema } from '../filter.ts';
import { ruleSchema } from '../rule.ts';
import { scoreSchema } from '../schemas.ts';
import type { Route } from './route.ts';
import { taskSchema } from './tasks.ts';
import { traceSummarySchema } from './traces.ts';

const ruleViewSchema = z.object({
  ...ruleSchema.shape,
  source: z.enum(['api', 'config']),
  paused: z.string().nullable().describe('Why it is paused'),
  today: z.object({ calls: z.int(), usd: z.number() }).describe('Spent since midnight UTC'),
  rateShare: z.number().describe('The share of its rate that its budget now allows, from 0 to 1'),
  waiting: z.int().describe('Jobs not yet done'),
  backfill: taskSchema.nullable().describe('The latest one'),
});
export type RuleView = z.infer<typeof ruleViewSchema>;

const previewSchema = z.object({
  matched: z.int().describe('Traces of the last 24 hours. All figures are for such a day'),
  sampled: z.number().describe('The traces that it would take at its full rate'),
  calls: z.number().describe('The most calls to models that they would make'),
  costUsd: z.number().nullable().describe("An estimate from recent traces' sizes; null if a price is unknown"),
  budget: ruleSchema.shape.budget,
  rateShare: z.number().describe('The share of its rate that the budget would allow'),
});
export type RulePreview = z.infer<typeof previewSchema>;

const params = z.object({ name: z.string() });
const draftSchema = ruleSchema.extend({ name: ruleSchema.shape.name.default('(draft)') });
const onRule = { method: 'POST', role: 'admin', params, response: ruleViewSchema } as const;

export const RULE_ROUTES = {
  listRules: {
    method: 'GET',
    path: '/api/rules',
    summary: 'The rules, with their state and spending',
    role: 'read',
    response: z.object({
      rules: z.array(ruleViewSchema),
      starter: ruleSchema.nullable().describe('A rule to begin with, if there is a judge and no rule'),
    }),
  },
  createRule: {
    method: 'POST',
    path: '/api/rules',
    summary: 'Add a rule',
    role: 'admin',
    body: ruleSchema,
    response: ruleViewSchema,
  },
  previewRule: {
    method: 'POST',
    path: '/api/rules/preview',
    summary: 'What a rule would match and cost in a day. It calls no model',
    role: 'read',
    body: draftSchema,
    response: previewSchema,
  },
  tryRule: {
    method: 'POST',
    path: '/api/rules/try',
    summary: "Score the latest matching traces, within the rule's budget, and store nothing",
    role: 'admin',
    query: z.object({ limit: z.coerce.number().int().min(1).max(10).default(3) }),
    body: draftSchema,
    response: z.object({ results: z.array(z.object({ trace: traceSummarySchema, scores: z.array(scoreSchema) })) }),
  },
  getRule: { ...onRule, method: 'GET', role: 'read', path: '/api/rules/:name', summary: 'One rule' },
  replaceRule: { ...onRule, method: 'PUT', path: '/api/rules/:name', summary: 'Change a rule', body: ruleSchema },
  pauseRule: { ...onRule, path: '/api/rules/:name/pause', summary: 'Take no traces, and hold its jobs' },
  resumeRule: { ...onRule, path: '/api/rules/:name/resume', summary: 'Let a paused rule run again' },
  deleteRule: {
    ...onRule,
    method: 'DELETE',
    path: '/api/rules/:name',
    summary: 'Delete a rule. Its scores stay',
    response: z.object({}),
  },
  backfillRule: {
    ...onRule,
    path: '/api/rules/:name/backfill',
    summary: 'Apply a rule to stored traces, behind live work. Follow or cancel it at /api/tasks',
    body: filterSchema.pick({ from: true, to: true }),
    response: taskSchema,
  },
} as const satisfies Record<string, Route>;
