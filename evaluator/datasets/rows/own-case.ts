import { z } from 'zod';
import { type EvalCase, FINISH_REASONS } from '../../../model/eval-case.ts';
import type { Json, JsonObject } from '../../../model/json.ts';

const json = z.custom<Json>((value) => value !== undefined);
const text = z.string();
const call = { id: text.optional(), name: text };

const part = z.union([
  z.strictObject({ text, thought: z.boolean().optional() }),
  z.strictObject({ function_call: z.object({ ...call, args: json }) }),
  z.strictObject({ function_response: z.object({ ...call, response: json, error: text.optional() }) }),
  z.strictObject({ inline_data: z.object({ mime_type: text, data: text }) }),
  z.strictObject({ file_data: z.object({ mime_type: text.optional(), file_uri: text }) }),
  z.strictObject({ data: json }),
]);
const content = z.object({ role: z.enum(['user', 'model', 'system']), parts: z.array(part) });

const evalCase = z.strictObject({
  id: text,
  prompt: content.nullable(),
  response: content.nullable(),
  context: z.array(z.object({ text, id: text.optional(), score: z.number().optional() })),
  conversation_history: z.array(content),
  intermediate_events: z.array(
    z.object({ event_id: text, author: text, creation_timestamp: text.optional(), content }),
  ),
  system_instruction: content.optional(),
  reference: content.optional(),
  session_inputs: json.optional(),
  input: json.optional(),
  output: json.optional(),
  tools: z.array(z.object({ name: text, description: text.optional() })).optional(),
  request_settings: z.record(text, json).optional(),
  error: text.optional(),
  retrievals: z
    .array(z.object({ name: text, query: text.optional(), documents: z.number().nullable(), error: text.optional() }))
    .optional(),
  finish_reason: z.enum(FINISH_REASONS).optional(),
  answered: z.literal(true).optional(),
  unrecorded: z
    .array(z.enum(['prompt', 'response', 'context', 'conversation_history', 'intermediate_events']))
    .optional(),
  extra: z.record(text, json).optional(),
  traceIds: z.array(text),
} satisfies Record<keyof EvalCase, z.ZodType>);

/** Whether a row is already a whole case, to be taken as it is. Anything less is read column by column. */
export function isOwnCase(row: JsonObject): row is JsonObject & EvalCase {
  return Array.isArray(row.traceIds) && Array.isArray(row.intermediate_events) && evalCase.safeParse(row).success;
}
