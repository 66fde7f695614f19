import { z } from 'zod';

const time = z.union([z.iso.datetime({ offset: true }), z.iso.date(), z.number().min(0).max(253402300799999)], {
  error: 'must be an ISO 8601 time with a zone, a date, or epoch milliseconds',
});
const bounds = { min: z.number().optional(), max: z.number().optional() };
const isGiven = (conditions: object): boolean => Object.values(conditions).some((value) => value !== undefined);
const range = z.strictObject(bounds).refine(isGiven, 'needs min or max');
const scoreRange = z
  .strictObject({ ...bounds, passed: z.boolean().optional() })
  .refine(isGiven, 'needs min, max or passed');

/** Picks traces for lists, statistics, rules, alerts and extraction. A trace must meet every condition. */
export const filterSchema = z
  .strictObject({
    /** The trace started at or after this. */
    from: time,
    /** The trace started before this. */
    to: time,
    service: z.string(),
    version: z.string(),
    environment: z.string(),
    flow: z.string(),
    /** The model that answered. */
    model: z.string(),
    label: z.string(),
    sessionId: z.string(),
    userId: z.string(),
    error: z.boolean(),
    /** Whether the trace holds LLM work. */
    llm: z.boolean(),
    /** Whether it holds LLM work and was not made by an evaluation run. */
    production: z.boolean(),
    /** A tool that was called. */
    tool: z.string(),
    metadata: z.record(z.string(), z.string()),
    /** Each word starts a word of the prompt or response. */
    search: z.string().max(1000),
    /** In milliseconds. Ranges include both ends. */
    duration: range,
    /** In dollars. */
    cost: range,
    score: z.record(z.string(), scoreRange),
    feedback: z.record(z.string(), scoreRange),
  })
  .partial();

export type Filter = z.infer<typeof filterSchema>;

export function toDate(value: z.infer<typeof time>): Date {
  return new Date(value);
}

/** Narrows a filter to what statistics, rules and alerts see: production traffic, unless it asks for runs or a label. */
export function inStatistics(filter: Filter): Filter {
  const production = filter.production ?? (filter.label === undefined ? true : undefined);
  return { ...filter, llm: filter.llm ?? true, production };
}
