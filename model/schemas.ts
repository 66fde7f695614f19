import { z } from 'zod';
import { caseSchemas } from './case-schemas.ts';
import type { Json, JsonObject } from './json.ts';
import type { Notice, Sources, StepKind, TraceFacts } from './reconstruction.ts';
import type { Score } from './score.ts';

// The vocabulary as schemas, for the API. They stand apart from the types so that the instrumentation never loads zod.

/** For values that a JSON parser gave, which need no further check. */
export const jsonSchema = z.unknown() as z.ZodType<Json, Json>;
export const jsonObjectSchema = z.unknown().meta({ type: 'object' }) as z.ZodType<JsonObject, JsonObject>;

const text = z.string();
const optionalText = text.optional();
const optionalJson = jsonSchema.optional();

export const traceIdSchema = text
  .regex(/^[\da-f]{32}$/i, 'must be 32 hex digits')
  .overwrite((traceId) => traceId.toLowerCase());

/** An address that the server calls. A password in it would show up in errors. */
export const addressSchema = z
  .url({ protocol: /^https?$/ })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must not hold a password');

export const { content: contentSchema, evalCase: evalCaseSchema } = caseSchemas({ json: jsonSchema, whole: z.object });
z.globalRegistry.add(contentSchema, { id: 'Content' }).add(evalCaseSchema, { id: 'EvalCase' });

const scoreName = z.looseObject({ metric: text, version: text, details: optionalJson });

export const scoreSchema: z.ZodType<Score> = z
  .union([
    scoreName.extend({
      status: z.literal('scored'),
      value: z.number(),
      passed: z.boolean().optional(),
      explanation: optionalText,
    }),
    scoreName.extend({ status: z.enum(['skipped', 'failed']), reason: text }),
  ])
  .meta({ id: 'Score' });

export const stepKindSchema: z.ZodType<StepKind> = z.enum([
  'flow',
  'agent',
  'model',
  'embedding',
  'retriever',
  'tool',
  'guardrail',
  'step',
  'other',
]);

export const sourcesSchema: z.ZodType<Sources> = z.record(text, z.object({ spanIds: z.array(text), rule: text }));

export const noticeSchema: z.ZodType<Notice> = z.object({ code: text, message: text });

const tokens = z.number();

export const traceFactsSchema = z.object({
  llm: z.boolean(),
  production: z.boolean(),
  flow: text,
  service: text.nullable(),
  version: text.nullable(),
  environment: text.nullable(),
  model: text.nullable(),
  models: z.array(text),
  tools: z.array(text),
  usage: z
    .object({
      input: tokens,
      output: tokens,
      cacheRead: tokens.optional(),
      cacheWrite: tokens.optional(),
      reasoning: tokens.optional(),
    })
    .nullable(),
  costUsd: z.number().nullable(),
  startMs: z.number(),
  durationMs: z.number(),
  sessionId: text.nullable(),
  userId: text.nullable(),
  label: text.nullable(),
  metadata: z.record(text, text),
  error: z.boolean(),
  incomplete: z.boolean(),
}) satisfies z.ZodType<TraceFacts>;
