import { z } from 'zod';
import { parseOrThrow, UserError } from '../../model/errors.ts';
import { addressSchema } from '../../model/schemas.ts';
import { messageOf } from '../../model/text.ts';
import type { PriceOverrides } from '../prices.ts';
import { type ModelName, PROVIDERS, parseModelName } from './model-names.ts';

/** The default `maxInputTokens`. Gemini's embedders take only 2,048. */
export const INPUT_TOKENS = { judge: 64_000, embedder: 2000 };

const nameSchema = z.string().superRefine((name, context) => {
  try {
    parseModelName(name);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

const optionsSchema = z.strictObject({
  model: nameSchema,
  baseUrl: addressSchema.optional(),
  apiKey: z.string().optional(),
  /** For Vertex. */
  project: z.string().optional(),
  location: z.string().optional(),
  concurrency: z.int().min(1).default(8),
  requestsPerMinute: z.number().positive().optional(),
  timeoutMs: z.int().min(1).max(3_600_000).default(120_000),
  maxRetries: z.int().min(0).max(10).default(3),
  maxInputTokens: z.int().min(100).optional(),
  maxOutputTokens: z.int().min(1).default(8192),
  /** Off for a server that refuses `json_schema`. The prompt still describes the answer. */
  structuredOutput: z.boolean().default(true),
});

/** A model in the config: its name, or an object with the name under `model`, and limits. */
export const modelSchema = z.preprocess(
  (config: string | z.input<typeof optionsSchema>) => (typeof config === 'string' ? { model: config } : config),
  optionsSchema,
);

export type ModelConfig = string | z.input<typeof optionsSchema>;

/** All that is needed to call a model. */
export type ModelSettings = Omit<z.output<typeof optionsSchema>, 'model'> & ModelName & { prices?: PriceOverrides };

/** `prices` is the config's key of that name. */
export type Surroundings = { env?: Record<string, string | undefined>; prices?: PriceOverrides };

/** Checks a model's config and fills in its provider's address and key from the environment. */
export function modelSettings(config: ModelConfig, { env = process.env, prices }: Surroundings = {}): ModelSettings {
  const { model, ...options } = parseOrThrow(modelSchema, config, 'Invalid model settings');
  const name = parseModelName(model);
  const { keys, urls = [], url } = PROVIDERS[name.provider];
  const read = (variables: string[]): string | undefined => variables.map((key) => env[key]?.trim()).find(Boolean);
  const baseUrl = options.baseUrl ?? read(urls) ?? url;
  if (baseUrl === undefined ? name.provider === 'compatible' : !addressSchema.safeParse(baseUrl).success) {
    throw new UserError(
      `${name.name} needs ${urls[0]} to be an http(s) address without a password, such as http://host/v1`,
    );
  }
  return {
    ...options,
    ...name,
    prices,
    baseUrl,
    apiKey: options.apiKey?.trim() || read(keys),
    project: options.project ?? read(['GOOGLE_VERTEX_PROJECT', 'GOOGLE_CLOUD_PROJECT']),
    location: options.location ?? read(['GOOGLE_VERTEX_LOCATION', 'GOOGLE_CLOUD_LOCATION']),
  };
}

/** The judge or embedder that the user chose, by its variable or else the config. A key alone never chooses one. */
export function chosenModel(
  role: 'judge' | 'embedder',
  config: ModelConfig | undefined,
  surroundings: Surroundings,
): ModelSettings | undefined {
  const model = (surroundings.env ?? process.env)[`TRACEGRADE_${role.toUpperCase()}`]?.trim();
  if (!model) return config === undefined ? undefined : modelSettings(config, surroundings);
  if (typeof config !== 'object') return modelSettings(model, surroundings);
  const sameProvider = parseModelName(model).provider === parseModelName(config.model).provider;
  // The limits carry over, but one provider's key must never go to another.
  const access = sameProvider ? {} : { baseUrl: undefined, apiKey: undefined };
  return modelSettings({ ...config, ...access, model }, surroundings);
}
