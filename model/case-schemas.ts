import { z } from 'zod';
import type { Content } from './content.ts';
import { type EvalCase, FINISH_REASONS } from './eval-case.ts';
import type { Json } from './json.ts';

type Strictness = {
  /** Any JSON value. */
  json: z.ZodType<Json, Json>;
  /** Makes the schema of a case or a part, and so decides what becomes of a field that neither has. */
  whole: <Shape extends z.ZodRawShape>(shape: Shape) => z.ZodObject<Shape>;
};

type CaseSchemas = { content: z.ZodType<Content, Content>; evalCase: z.ZodType<EvalCase, EvalCase> };

/** The API describes a case with these, and the reader of datasets, more strictly, recognises one. */
export function caseSchemas({ json, whole }: Strictness): CaseSchemas {
  const text = z.string();
  const optionalText = text.optional();
  const optionalJson = json.optional();
  const call = { id: optionalText, name: text };

  const part = z.union([
    whole({ text, thought: z.boolean().optional() }),
    whole({ function_call: z.object({ ...call, args: json }) }),
    whole({ function_response: z.object({ ...call, response: json, error: optionalText }) }),
    whole({ inline_data: z.object({ mime_type: text, data: text }) }),
    whole({ file_data: z.object({ mime_type: optionalText, file_uri: text }) }),
    whole({ data: json.refine((data) => data !== undefined) }),
  ]);
  const content = z.object({ role: z.enum(['user', 'model', 'system']), parts: z.array(part) });

  const evalCase = whole({
    id: text,
    prompt: content.nullable(),
    response: content.nullable(),
    context: z.array(
      z.object({ text, id: optionalText, score: z.number().optional(), metadata: optionalJson, value: optionalJson }),
    ),
    conversation_history: z.array(content),
    intermediate_events: z.array(z.object({ event_id: text, author: text, creation_timestamp: optionalText, content })),
    system_instruction: content.optional(),
    reference: content.optional(),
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
    request_settings: z.record(text, json).optional(),
    extra: z.record(text, json).optional(),
    traceIds: z.array(text),
  } satisfies Record<keyof EvalCase, z.ZodType>);

  return { content, evalCase };
}
