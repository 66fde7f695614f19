import { z } from 'zod';
import { isObject } from '../../model/json.ts';
import { addressSchema, jsonSchema } from '../../model/schemas.ts';
import { modelSchema } from '../judge/settings.ts';

const name = z.string().min(1);

const limits = {
  /** Calls at once. */
  concurrency: z.int().min(1).max(256).optional(),
  /** For one call. */
  timeoutMs: z.int().min(1).max(86_400_000).optional(),
};

const moduleSchema = z.strictObject({
  /** A TypeScript or JavaScript file, from the config's folder. */
  module: name,
  /** The name of the flow or agent, or of its export. Default: the target's name. */
  flow: name.optional(),
  ...limits,
});

const genkitSchema = z.strictObject({
  /** The name of a flow, or the key of an action such as `/model/googleai/gemini-2.5-flash`. */
  genkit: name,
  /** Starts the app for each run. Without it, the app must be running. */
  command: z.array(name).min(1).optional(),
  ...limits,
});

const httpSchema = z.strictObject({
  url: addressSchema,
  method: z.enum(['POST', 'PUT', 'PATCH']).optional(),
  headers: z
    .record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string().regex(/^[ -~\t]*$/, 'must be one line of ASCII'))
    .optional(),
  /** JSON with placeholders such as `{{prompt}}` in its strings. */
  body: jsonSchema.optional(),
  /** Where the answer is in the response, such as `choices[0].message.content`. */
  responsePath: name.optional(),
  /** How long the app's trace may take to arrive. 0 for an app that sends none. */
  traceWaitMs: z.int().min(0).max(600_000).optional(),
  ...limits,
});

const modelTargetSchema = z.strictObject({
  model: modelSchema,
  /** In place of the rows' own system text. */
  system: z.string().optional(),
  /** In place of the rows' prompt, with placeholders such as `{{prompt}}`. */
  template: name.optional(),
  /** Such as `temperature`. A row's own settings come first. */
  settings: z.record(z.string(), jsonSchema).optional(),
  ...limits,
});

const KINDS = { module: moduleSchema, genkit: genkitSchema, url: httpSchema, model: modelTargetSchema };
type Kind = (typeof KINDS)[keyof typeof KINDS];

export type TargetConfig = z.input<Kind>;
export type HttpConfig = z.output<typeof httpSchema>;
export type ModelTargetConfig = z.output<typeof modelTargetSchema>;

/** One key tells the kinds apart. A union would list the faults of all four. */
export const targetSchema = z.custom<TargetConfig>().transform((config, context): z.output<Kind> => {
  const kind = Object.entries(KINDS).find(([key]) => isObject(config) && key in config)?.[1];
  const result = kind?.safeParse(config);
  if (result?.success) return result.data;
  const faults = result?.error.issues ?? [{ path: [], message: `needs one of ${Object.keys(KINDS).join(', ')}` }];
  for (const { path, message } of faults) context.addIssue({ code: 'custom', path, message });
  return z.NEVER;
});

/** The config's `targets`, by name. */
export const targetsSchema = z.record(name, targetSchema);
