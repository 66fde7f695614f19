import { z } from 'zod';
import type { CaseField } from '../../model/eval-case.ts';
import type { Metric } from '../../model/metric.ts';
import { feedbackName } from '../../model/score.ts';

const CASE_FIELDS: { [Field in CaseField]: Field } = {
  prompt: 'prompt',
  response: 'response',
  context: 'context',
  conversation_history: 'conversation_history',
  intermediate_events: 'intermediate_events',
  system_instruction: 'system_instruction',
  reference: 'reference',
  session_inputs: 'session_inputs',
  input: 'input',
  output: 'output',
  tools: 'tools',
  request_settings: 'request_settings',
  error: 'error',
  retrievals: 'retrievals',
  finish_reason: 'finish_reason',
  answered: 'answered',
  unrecorded: 'unrecorded',
  extra: 'extra',
};

const label = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(100, 'must be at most 100 characters')
  .regex(/^[^,\p{Cc}\p{Cs}]*$/u, 'must not hold a comma or a control character');

// Online scores stand beside feedback, as `feedback:thumbs`, and beside the scores of a step, as `metric@step`.
const name = label
  .refine(
    (text) => !text.toLowerCase().startsWith(feedbackName('')),
    'must not start with "feedback:", which is reserved',
  )
  .refine((text) => !text.includes('@'), 'must not hold "@", which is reserved for the scores of a step');

const shape = {
  name,
  aliases: z.array(name).optional(),
  description: z.string().optional(),
  version: z.union([label, z.number()]).optional(),
  requires: z.array(z.enum(CASE_FIELDS)).optional(),
  reads: z.array(z.enum(CASE_FIELDS)).optional(),
  range: z
    .tuple([z.number(), z.number()])
    .refine(([low, high]) => low < high, 'must be [low, high], with low below high')
    .optional(),
  better: z.enum(['higher', 'lower', 'zero']).optional(),
  passMark: z.number().optional(),
  needs: z
    .strictObject({ judge: z.int().min(1).max(10_000).optional(), embedder: z.int().min(1).max(10_000).optional() })
    .optional(),
  score: z.custom<Metric['score']>((value) => typeof value === 'function', 'must be a function of the case'),
} satisfies Record<keyof Metric, z.ZodType>;

/** One metric from a user's config. An unknown key is refused, since it is usually a misspelt one. */
export const metricSchema: z.ZodType<Metric> = z
  .strictObject(shape)
  .refine(({ range, passMark }) => !range || passMark === undefined || (passMark >= range[0] && passMark <= range[1]), {
    path: ['passMark'],
    error: 'must lie within the range',
  });
