import { z } from 'zod';
import type { Content } from './content.ts';
import { type EvalCase, FINISH_REASONS } from './eval-case.ts';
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

export const contentSchema: z.ZodType<Content, Content> = z
  .object({
    role: z.enum(['user', 'model', 'system']),
    parts: z.array(
      z.union([
        z.object({ text, thought: z.boolean().optional() }),
        z.object({ function_call: z.object({ id: optionalText, name: text, args: jsonSchema }) }),
        z.object({
          function_response: z.object({ id: optionalText, name: text, response: jsonSchema, error: optionalText }),
        }),
        z.object({ inline_data: z.object({ mime_type: text, data: text }) }),
        z.object({ file_data: z.object({ mime_type: optionalText, file_uri: text }) }),
        z.object({ data: jsonSchema.refine((data) => data !== undefined) }),
      ]),
    ),
  })
  .meta({ id: 'Content' });

export const evalCaseSchema = z
  .object({
    id: text,
    prompt: contentSchema.nullable(),
    response: contentSchema.nullable(),
    context: z.array(
      z.object({ text, id: optionalText, score: z.number().optional(), metadata: optionalJson, value: optionalJson }),
    ),
    conversation_history: z.array(contentSchema),
    intermediate_events: z.array(
      z.object({ event_id: text, author: text, creation_timestamp: optionalText, content: contentSchema }),
    ),
    system_instruction: contentSchema.optional(),
    reference: contentSchema.optional(),
    session_inputs: optionalJson,
    input: optionalJson,
    output: optionalJson,
    tools: z.array(z.object({ name: text, description: optionalText, parameters: optionalJson })).optional(),
    error: optionalText,
    retrievals: z
      .array(z.object({ name: text, query: optionalText, documents: z.int().nullable(), error: optionalText }))
      .optional(),
    finish_reason: z.enum(FINISH_REASONS).optional(),
    answered: z.literal(true).optional(),
    unrecorded: z
      .array(z.enum(['prompt', 'response', 'context', 'conversation_history', 'intermediate_events']))
      .optional(),
    request_settings: z.record(text, jsonSchema).optional(),
    extra: z.record(text, jsonSchema).optional(),
    traceIds: z.array(text),
  })
  .meta({ id: 'EvalCase' }) satisfies z.ZodType<EvalCase>;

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
