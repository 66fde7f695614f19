import { z } from 'zod';
import type { Route } from './route.ts';

export const estimateSchema = z.object({
  mean: z.number().nullable().describe('Weighted by sampling probability; null if nothing was scored'),
  low: z.number().nullable().describe('`low` to `high` is a 95% interval'),
  high: z.number().nullable(),
});
export type Estimate = z.infer<typeof estimateSchema>;

const metricStatsSchema = estimateSchema.extend({
  metric: z.string(),
  version: z.string().describe('Versions are never pooled, so a metric has a row for each'),
  count: z.int().describe('Scores with a value'),
  skipped: z.int(),
  failed: z.int(),
  waiting: z.int().describe('Chosen by a rule, and not yet scored'),
  unsampled: z.int().describe('They had a chance and were not drawn. The weights stand for them'),
  noChance: z
    .int()
    .nullable()
    .describe(
      'Traces that no rule could have chosen, of which the estimates say nothing. Null unless it scores traces',
    ),
  noChanceByFlow: z
    .array(z.object({ flow: z.string(), traces: z.int() }))
    .optional()
    .describe('The ten flows with most of them. Given for the totals only'),
  passRate: estimateSchema.nullable(),
  distribution: z
    .array(z.object({ from: z.number(), share: z.number() }))
    .describe('The share of values in each bin of width 0.1 that has any. Values beyond ±10 count as ±10'),
});
export type MetricStats = z.infer<typeof metricStatsSchema>;

const statsSchema = z.object({
  traces: z.int().describe('Production traces, unless the filter asks for a label or for runs'),
  errors: z.int(),
  latencyMs: z.object({ mean: z.number(), p50: z.number(), p95: z.number(), p99: z.number() }).nullable(),
  tokens: z.object({ input: z.number(), output: z.number() }),
  costUsd: z.number().nullable().describe('Of the traces whose cost is known'),
  unpriced: z.int().describe('Traces whose cost is unknown'),
  metrics: z.array(metricStatsSchema),
});
export type Stats = z.infer<typeof statsSchema>;

export const groupBySchema = z.union(
  [z.enum(['service', 'version', 'environment', 'flow', 'model']), z.templateLiteral(['metadata.', z.string()])],
  { error: 'must be service, version, environment, flow, model or metadata.KEY' },
);
export type GroupBy = z.infer<typeof groupBySchema>;

const timeZoneSchema = z.string().refine((timeZone) => {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}, 'must be an IANA zone such as Europe/Paris');

export const STATS_ROUTES = {
  getStats: {
    method: 'GET',
    path: '/api/stats',
    summary: 'Traffic and scores, in total and optionally by group and over time',
    role: 'read',
    filter: true,
    query: z.object({
      groupBy: groupBySchema.optional(),
      groups: z.coerce.number().int().min(1).max(1000).default(100).describe('How many of the largest groups to give'),
      interval: z.enum(['minute', '5minutes', 'hour', '6hours', 'day', 'week']).optional().describe('Needs `from`'),
      timeZone: timeZoneSchema.default('UTC').describe('In which periods start'),
    }),
    response: statsSchema.extend({
      groups: z.array(statsSchema.extend({ key: z.string().nullable() })).optional(),
      series: z
        .array(statsSchema.extend({ fromMs: z.number(), toMs: z.number() }))
        .optional()
        .describe('Every period, empty ones too'),
    }),
  },
} as const satisfies Record<string, Route>;

export type StatsQuery = z.output<typeof STATS_ROUTES.getStats.query>;
export type StatsAnswer = z.output<typeof STATS_ROUTES.getStats.response>;
