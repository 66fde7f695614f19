import type { Content, Part } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Usage } from '../../model/reconstruction.ts';
import { hasToolParts, isSpoken } from './conversation.ts';
import { readMessages } from './messages.ts';
import { readParts } from './parts.ts';
import { readUsage } from './usage.ts';
import { asList, asObject, asText, fieldsOf } from './values.ts';

export type FinishReason = NonNullable<EvalCase['finish_reason']>;

/** What a model answered. Of several choices, it is the first. */
export type ModelReply = { content: Content; finishReason?: FinishReason; usage?: Usage; model?: string; id?: string };

/** Reads a response body of any vendor, one or more messages, or bare text. Gives `undefined` for anything else. */
export function readReply(value: Json | undefined): ModelReply | undefined {
  if (typeof value === 'string') return { content: { role: 'model', parts: readParts(value) } };
  if (Array.isArray(value)) {
    const parts = partsOf(value);
    const last = asObject(value.at(-1));
    if (!parts) return last.message || last.content ? readReply(value[0]) : undefined;
    return { content: { role: 'model', parts }, finishReason: readFinishReason(asObject(value[0]).finish_reason) };
  }
  if (!isObject(value)) return undefined;

  const body = fieldsOf(value);
  const choices = body.choices ?? body.candidates ?? body.generations;
  // LangChain has a list of choices for each conversation of a batch.
  const choice = choices ? fieldsOf(asObject(asList(asList(choices)[0])[0])) : body;
  const message = choice.message ?? asObject(choice.output).message ?? choice.output ?? choice.content;
  const blocked = asObject(body.promptFeedback ?? body.prompt_feedback);
  const finishReason =
    blocked.blockReason || blocked.block_reason ? 'content_filter' : readFinishReason(reasonIn(choice, body));
  const parts =
    partsOf(value) ??
    partsOf(message) ??
    (choices && typeof choice.text === 'string' ? readParts(choice.text) : undefined) ??
    (finishReason && readParts(choice.text ?? choice.completion ?? choice.response ?? message));
  if (!parts) return undefined;

  const llmOutput = asObject(body.llmOutput ?? body.llm_output);
  const usage =
    body.usage ??
    body.usageMetadata ??
    body.usage_metadata ??
    fieldsOf(asObject(message)).usage_metadata ??
    llmOutput.tokenUsage ??
    llmOutput.token_usage ??
    asObject(body.meta).billed_units ??
    (body.done ? { input_tokens: body.prompt_eval_count ?? null, output_tokens: body.eval_count ?? null } : undefined);
  return {
    content: { role: 'model', parts },
    finishReason,
    usage: readUsage(usage),
    model: asText(body.model ?? body.modelVersion ?? body.model_version),
    id: asText(body.id ?? body.responseId ?? body.response_id),
  };
}

/** Several messages that are all plain answers are choices. Otherwise they are the items of one turn. */
function partsOf(value: Json | undefined): Part[] | undefined {
  const messages = readMessages(value);
  if (!messages) {
    const parts = Array.isArray(value) ? readParts(value) : [];
    return parts.length > 0 && !parts.some((part) => 'data' in part) ? parts : undefined;
  }
  if (messages.length === 1) return messages[0]?.parts;
  const isItem = Array.isArray(value) && value.some((item) => asObject(item).type === 'message');
  const areChoices = !isItem && messages.every((message) => isSpoken(message) && !hasToolParts(message));
  return areChoices ? messages[0]?.parts : messages.flatMap((message) => message.parts);
}

function reasonIn(choice: JsonObject, body: JsonObject): Json | undefined {
  const info = asObject(choice.generationInfo ?? choice.generation_info ?? choice.response_metadata);
  return (
    choice.finish_reason ??
    choice.finishReason ??
    body.finishReason ??
    body.stop_reason ??
    body.stopReason ??
    info.finish_reason ??
    body.done_reason ??
    (body.done === true && body.model ? 'stop' : undefined) ??
    asObject(body.incomplete_details).reason ??
    (body.object === 'response' ? body.status : undefined)
  );
}

const FINISH_REASONS: [FinishReason, RegExp][] = [
  ['stop', /^(?:stop|end.turn|complete|eos)/i],
  ['length', /length|max.*tokens|context.window/i],
  ['tool_call', /^(?:tool|function)/i],
  ['content_filter', /filter|safety|refusal|block|recitation|prohibited|spii|guardrail/i],
  ['error', /error|failed|malformed/i],
];

/** Maps a vendor's word for why a model stopped to ours. */
export function readFinishReason(reason: Json | undefined): FinishReason | undefined {
  if (typeof reason !== 'string' || reason === '' || reason.length > 100) return undefined;
  const word = reason.slice(reason.lastIndexOf('.') + 1);
  return FINISH_REASONS.find(([, pattern]) => pattern.test(word))?.[0] ?? 'other';
}
