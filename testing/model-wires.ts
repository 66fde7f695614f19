import { crc32 } from 'node:zlib';
import type { JSONSchema7 } from '@ai-sdk/provider';
import type { Json } from '../model/json.ts';

/** A request, whatever its provider. `user` is the last message, or the text to embed. */
export type Question = { system: string; user: string; schema?: JSONSchema7; maxTokens?: number };

/** A model's answer. It reports 100 tokens in and 20 out, or 10 for an embedding. */
export type Completion = { text: string; finish?: 'stop' | 'length' | 'refusal' };

type Wire = {
  path: RegExp;
  read(body: never): Question;
  write(completion: Completion, call: Question & { body: Record<string, unknown> }): Json;
};

type Text = string | { text?: string }[] | undefined;
type Message = { role: string; content: Text };

function join(text: Text): string {
  return typeof text === 'string' ? text : (text ?? []).map((part) => part.text ?? '').join('');
}

const chatCompletions: Wire = {
  path: /\/chat\/completions$/,
  read: (body: {
    messages: Message[];
    response_format?: { json_schema?: { schema: JSONSchema7 } };
    max_tokens?: number;
    max_completion_tokens?: number;
  }) => ({
    system: join(body.messages.find(({ role }) => role === 'system' || role === 'developer')?.content),
    user: join(body.messages.at(-1)?.content),
    schema: body.response_format?.json_schema?.schema,
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
  }),
  write: ({ text, finish = 'stop' }, { body }) => ({
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 1,
    model: String(body.model),
    choices: [
      {
        index: 0,
        message: {
          role: 'assistant',
          content: finish === 'refusal' ? null : text,
          refusal: finish === 'refusal' ? text : null,
        },
        finish_reason: finish === 'length' ? 'length' : 'stop',
      },
    ],
    usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
  }),
};

const anthropicMessages: Wire = {
  path: /^\/v1\/messages$/,
  read: (body: {
    system: Text;
    messages: Message[];
    output_config?: { format?: { schema: JSONSchema7 } };
    tools?: { name: string; input_schema: JSONSchema7 }[];
    max_tokens: number;
  }) => ({
    system: join(body.system),
    user: join(body.messages.at(-1)?.content),
    schema: body.output_config?.format?.schema ?? body.tools?.find(({ name }) => name === 'json')?.input_schema,
    maxTokens: body.max_tokens,
  }),
  write({ text, finish = 'stop' }, { body, schema }) {
    // Older models have no structured output, and are made to call a tool instead.
    const byTool = finish === 'stop' && schema && !body.output_config;
    const block: Json = byTool
      ? { type: 'tool_use', id: 'toolu_1', name: 'json', input: JSON.parse(text) }
      : { type: 'text', text };
    return {
      id: 'msg_1',
      type: 'message',
      role: 'assistant',
      model: String(body.model),
      content: [block],
      stop_reason: byTool ? 'tool_use' : { stop: 'end_turn', length: 'max_tokens', refusal: 'refusal' }[finish],
      usage: { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 20 },
    };
  },
};

const generateContent: Wire = {
  path: /:generateContent$/,
  read: (body: {
    systemInstruction?: { parts: Text };
    contents: { parts: Text }[];
    generationConfig: { responseSchema?: JSONSchema7; maxOutputTokens?: number };
  }) => ({
    system: join(body.systemInstruction?.parts),
    user: join(body.contents.at(-1)?.parts),
    schema: body.generationConfig.responseSchema,
    maxTokens: body.generationConfig.maxOutputTokens,
  }),
  write: ({ text, finish = 'stop' }) => ({
    candidates: [
      {
        ...(finish !== 'refusal' && { content: { role: 'model', parts: [{ text }] } }),
        finishReason: { stop: 'STOP', length: 'MAX_TOKENS', refusal: 'SAFETY' }[finish],
      },
    ],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 15, thoughtsTokenCount: 5, totalTokenCount: 120 },
  }),
};

/** Texts with the same words have the same vector. */
function vectorOf(text: string): number[] {
  const vector = new Array<number>(256).fill(0);
  for (const word of text.toLowerCase().split(/\s+/)) vector[crc32(word) % 256] = 1;
  return vector;
}

export const WIRES: Wire[] = [
  chatCompletions,
  anthropicMessages,
  generateContent,
  {
    path: /\/embeddings$/,
    read: (body: { input: string[] }) => ({ system: '', user: body.input.join() }),
    write: (_, { user }) => ({ data: [{ index: 0, embedding: vectorOf(user) }], usage: { prompt_tokens: 10 } }),
  },
  {
    path: /:embedContent$/,
    read: (body: { content: { parts: Text } }) => ({ system: '', user: join(body.content.parts) }),
    write: (_, { user }) => ({ embedding: { values: vectorOf(user) } }),
  },
  {
    path: /:predict$/,
    read: (body: { instances: { content: string }[] }) => ({ system: '', user: body.instances[0]?.content ?? '' }),
    write: (_, { user }) => ({
      predictions: [{ embeddings: { values: vectorOf(user), statistics: { token_count: 10 } } }],
    }),
  },
];
