import type { Gatherer } from './call.ts';
import { gatherChunks } from './chunks.ts';
import { type Part, partsOf, partsOfMessage, type ToolCall, toolCallOf } from './model-request.ts';
import { MAX_VALUE_LENGTH } from './serialize.ts';
import { fieldsOf } from './steps.ts';

export type ModelResponse = {
  text?: string;
  toolCalls?: ToolCall[];
  finishReason?: string;
  /** The model that really answered. */
  model?: string;
  /** Cached tokens are part of the input, and reasoning tokens are part of the output. */
  usage?: { inputTokens?: number; outputTokens?: number; cachedInputTokens?: number; reasoningTokens?: number };
};

/** A whole response or one chunk of it. `parts` is undefined if the shape is not known. */
export type Reply = {
  parts?: Part[];
  finishReason?: unknown;
  model?: unknown;
  id?: unknown;
  /** By attribute name. */
  usage: Record<string, number>;
};

/** Reads a response in our own shape, or in that of OpenAI, Anthropic, Gemini or the AI SDK. */
export function replyOf(response: unknown): Reply {
  if (typeof response === 'string') return { parts: partsOf(response), usage: {} };
  const fields = fieldsOf(response);
  const choice = fieldsOf(firstOf(fields.choices ?? fields.candidates));
  return {
    parts: replyParts(fields, choice),
    finishReason: fields.finishReason ?? fields.stop_reason ?? choice.finish_reason ?? choice.finishReason,
    model: fields.model ?? fields.modelVersion,
    id: fields.id ?? fields.responseId,
    usage: usageOf(fieldsOf(fields.totalUsage ?? fields.usage ?? fields.usageMetadata)),
  };
}

function replyParts(fields: Record<string, unknown>, choice: Record<string, unknown>): Part[] | undefined {
  const { text, toolCalls, content } = fields;
  if (fields.choices || fields.candidates) {
    return partsOfMessage({ role: 'assistant', content: choice.text, ...fieldsOf(choice.message ?? choice.content) });
  }
  if (typeof text === 'string' || toolCalls) return partsOfMessage({ role: 'assistant', content: text, toolCalls });
  if (typeof content === 'string' || Array.isArray(content)) return partsOfMessage(fields);
  if (fields.object === 'response' && Array.isArray(fields.output)) return fields.output.flatMap(partsOfMessage);
  return undefined;
}

function usageOf(usage: Record<string, unknown>): Record<string, number> {
  const input = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const output = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details);
  const { cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite, thoughtsTokenCount } = usage;
  const counts: Record<string, unknown> = {
    // Anthropic counts cached tokens apart from the input, and Gemini counts thoughts apart from the output.
    'gen_ai.usage.input_tokens': sum(
      usage.inputTokens ?? usage.prompt_tokens ?? usage.input_tokens ?? usage.promptTokenCount,
      cacheRead,
      cacheWrite,
    ),
    'gen_ai.usage.output_tokens': sum(
      usage.outputTokens ?? usage.completion_tokens ?? usage.output_tokens ?? usage.candidatesTokenCount,
      thoughtsTokenCount,
    ),
    'gen_ai.usage.cache_read.input_tokens':
      usage.cachedInputTokens ?? input.cached_tokens ?? cacheRead ?? usage.cachedContentTokenCount,
    'gen_ai.usage.cache_creation.input_tokens': cacheWrite,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens ?? output.reasoning_tokens ?? thoughtsTokenCount,
  };
  const known: Record<string, number> = {};
  for (const key in counts) if (typeof counts[key] === 'number') known[key] = counts[key];
  return known;
}

function sum(base: unknown, first: unknown, second?: unknown): number | undefined {
  return typeof base === 'number' ? base + Number(first ?? 0) + Number(second ?? 0) : undefined;
}

function firstOf(choices: unknown): unknown {
  return Array.isArray(choices) ? choices.find((choice) => !fieldsOf(choice).index) : undefined;
}

/** Builds a reply from the chunks of a stream. */
export class StreamedReply {
  /** The chunks, for as long as none is in a known shape. */
  unknownChunks: Gatherer | undefined = gatherChunks();
  #reply: Reply = { usage: {} };
  readonly #parts: Part[] = [];
  /** Tool calls whose arguments arrive as pieces of JSON, by the index that the pieces carry. */
  readonly #calls = new Map<unknown, { id: unknown; name: unknown; arguments: string }>();
  #length = 0;

  add(chunk: unknown): void {
    const fields = fieldsOf(chunk);
    const { type, index } = fields;
    const delta = fieldsOf(fields.delta ?? fieldsOf(firstOf(fields.choices)).delta);
    const block = fieldsOf(fields.content_block);
    if (block.type === 'tool_use') this.#addCall(index, block.id, block.name, '');
    if (this.#calls.has(index)) this.#addCall(index, undefined, undefined, delta.partial_json);
    for (const call of Array.isArray(delta.tool_calls) ? delta.tool_calls : []) {
      this.#addCall(call.index, call.id, call.function?.name, call.function?.arguments);
    }
    if (type === 'response.output_text.delta') this.#addParts(partsOf(fields.delta));
    else if (type === 'response.output_item.done' && fieldsOf(fields.item).call_id)
      this.#addParts(partsOf(fields.item));
    else if (type === 'text-delta' || type === 'tool-call') this.#addParts(partsOf(chunk));
    else this.#addParts(partsOf(delta.content ?? delta.refusal ?? delta.text ?? (delta.thinking && delta)));

    // Typed events repeat the content in their summaries, so only their other fields are taken.
    const { parts, finishReason, model, id, usage } = replyOf(
      type ? (fields.message ?? fields.response ?? chunk) : chunk,
    );
    if (!type) this.#addParts(parts ?? []);
    if (parts || finishReason || this.#parts.length > 0) this.unknownChunks = undefined;
    this.unknownChunks?.add(chunk);
    const before = this.#reply;
    this.#reply = {
      finishReason: finishReason ?? delta.stop_reason ?? before.finishReason,
      model: model ?? before.model,
      id: before.id ?? id,
      usage: { ...before.usage, ...usage },
    };
  }

  get reply(): Reply {
    if (this.unknownChunks) return this.#reply;
    return { ...this.#reply, parts: this.#parts.concat([...this.#calls.values()].map(toolCallOf)) };
  }

  #addParts(parts: Part[]): void {
    for (const part of parts) {
      if (this.#length > MAX_VALUE_LENGTH) return;
      const last = this.#parts.at(-1);
      const text = part.type === 'text' || part.type === 'reasoning' ? String(part.content) : undefined;
      this.#length += text?.length ?? 100;
      if (text !== undefined && last?.type === part.type) last.content += text;
      else this.#parts.push(part);
    }
  }

  #addCall(index: unknown, id: unknown, name: unknown, piece: unknown): void {
    const call = this.#calls.get(index) ?? { id, name, arguments: '' };
    if (typeof piece === 'string' && call.arguments.length < MAX_VALUE_LENGTH) call.arguments += piece;
    this.#calls.set(index, call);
  }
}
