import { z } from 'zod';
import { estimateSchema, groupBySchema } from './api/stats.ts';
import { filterSchema } from './filter.ts';
import { nameSchema } from './rule.ts';
import { addressSchema } from './schemas.ts';

const webhookSchema = z
  .strictObject({
    url: addressSchema,
    secret: z.string().min(1).optional(),
    format: z.enum(['json', 'slack']).default('json'),
  })
  .refine(({ format, secret }) => format === 'slack' || secret, {
    path: ['secret'],
    error: 'is needed to sign messages',
  });

export const webhooksSchema = z.record(nameSchema, webhookSchema);
export type Webhooks = z.output<typeof webhooksSchema>;

/** Measures of the traffic itself, which an alert may name in place of a metric. */
export const TRAFFIC_MEASURES = ['error_rate', 'latency_p95_ms', 'cost_usd'] as const;

const thresholdSchema = z
  .strictObject({
    below: z.number().optional(),
    above: z.number().optional(),
    of: z.enum(['mean', 'passRate']).default('mean'),
    windowMinutes: z.number().min(1).max(10_080).default(60),
  })
  .refine(({ below, above }) => (below === undefined) !== (above === undefined), 'needs one of below and above');

export const alertSchema = z
  .strictObject({
    name: nameSchema,
    metric: z
      .string()
      .min(1)
      .describe(`A score's name, or one of ${TRAFFIC_MEASURES.join(', ')}`),
    filter: filterSchema.omit({ from: true, to: true }).default({}),
    by: groupBySchema.optional().describe('Watch each value of this on its own'),
    threshold: thresholdSchema.optional(),
    drop: z.enum(['period', 'version']).optional().describe('What a significant drop is measured against'),
    webhook: z.string().optional().describe("A name from the config's `webhooks`"),
  })
  .refine(({ threshold, drop }) => !threshold !== !drop, 'needs one of threshold and drop');
export type Alert = z.output<typeof alertSchema>;
export type AlertInput = z.input<typeof alertSchema>;

const measuredSchema = estimateSchema.extend({ count: z.int() });
export type Measured = z.infer<typeof measuredSchema>;

/** Something that is wrong with a slice of the traffic, by more than chance explains. */
export const problemSchema = z.object({
  kind: z
    .enum(['threshold', 'period', 'version', 'peers'])
    .describe('It is past a threshold, or worse than before, than the last version, or than the other slices'),
  metric: z.string(),
  version: z.string().describe("The metric's"),
  measure: z.enum(['mean', 'passRate']),
  slice: z.record(z.string(), z.string().nullable()),
  observed: measuredSchema,
  baseline: measuredSchema.nullable(),
  message: z.string(),
  filter: filterSchema.describe('Leads to the traces that were observed'),
  worstTraces: z.array(z.string()),
});
export type Problem = z.infer<typeof problemSchema>;

export const incidentSchema = problemSchema.extend({
  id: z.string(),
  alert: z.string(),
  firedMs: z.number(),
  resolvedMs: z.number().nullable(),
});
export type Incident = z.infer<typeof incidentSchema>;
