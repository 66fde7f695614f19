import { z } from 'zod';
import { filterSchema } from './filter.ts';

/** Names appear in URLs and logs. */
export const nameSchema = z
  .string()
  .trim()
  .min(1)
  .max(100)
  .regex(/^(?!\.+$)\P{Cc}+$/u, 'must have a letter, and no control characters');

const scopeSchema = z.union([z.enum(['trace', 'session']), z.strictObject({ step: z.string().min(1).max(200) })], {
  error: 'must be "trace", "session" or { step: NAME }',
});
export type RuleScope = z.infer<typeof scopeSchema>;

/** Says which traces get which metrics, beside the default ones. */
export const ruleSchema = z.strictObject({
  name: nameSchema,
  filter: filterSchema.default({}),
  metrics: z.array(z.string()).min(1).max(50),
  scope: scopeSchema.default('trace'),
  sessionQuietSeconds: z.number().min(0).max(86_400).default(600).describe('When a session counts as over'),
  sample: z
    .strictObject({
      rate: z.number().min(0).max(1),
      always: z
        .union([filterSchema, z.array(filterSchema).max(20)])
        .optional()
        .describe('Traces that match this filter, or any of these, are always taken'),
      floorPerFlow: z.int().min(1).optional().describe('Take at least about this many traces a day of each flow'),
    })
    .default({ rate: 1 }),
  budget: z
    .strictObject({ callsPerDay: z.int().min(0).max(1e9).optional(), usdPerDay: z.number().min(0).optional() })
    .default({}),
});

export type Rule = z.output<typeof ruleSchema>;
export type RuleInput = z.input<typeof ruleSchema>;
export type Budget = Rule['budget'];

/** A scope as it is stored: empty, `session` or `step:NAME`. */
export function scopeKey(scope: RuleScope): string {
  if (typeof scope === 'object') return `step:${scope.step}`;
  return scope === 'trace' ? '' : scope;
}

/** Scores of steps and sessions have names of their own, such as `faithfulness@session`, so they are never pooled. */
export function scopedName(metric: string, scope: string): string {
  return scope ? `${metric}@${scope}` : metric;
}

export function unscopedName(name: string): string {
  return name.replace(/@(session|step:.*)$/s, '');
}
