// A model's request and response, of any vendor, as the fields of a case.
import { type Content, textOf } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { answerIn, hasToolParts, splitConversation } from '../../messages/conversation.ts';
import { readReply } from '../../messages/reply.ts';
import { readRequest } from '../../messages/request.ts';
import { asObject, asText } from '../../messages/values.ts';
import { nested } from '../loose-json.ts';
import { contentIn } from './content.ts';

/** What one part of a row says about its case. `later` is what happened after the prompt. */
export type Reading = Partial<EvalCase> & { later?: Content[] };

const CONVERSATION_KEYS =
  /^(?:messages|contents|input|prompt|system|instructions|system_?instruction|tools|functions)$/i;

/** Splits messages at the last user turn that has text. `last` is the model's turn that ends them, if it is an answer. */
export function splitTurns(messages: Content[]): Reading & { last?: Content } {
  const words = textOf(messages.findLast((turn) => turn.role === 'user' && turn.parts.some((part) => 'text' in part)));
  const { system, history, prompt, later } = splitConversation(messages, words);
  const end = later.at(-1);
  const last = end?.role === 'model' && !hasToolParts(end) ? later.pop() : undefined;
  return { prompt, system_instruction: system, conversation_history: history, later, last };
}

/** Gives `undefined` for a value that is no request. */
export function requestReading(value: Json | undefined): Reading | undefined {
  const request = readRequest(value);
  if (!request) return undefined;
  const { last, ...turns } = splitTurns(request.messages);
  const body = asObject(value).role ? {} : asObject(value);
  const rest = Object.entries(body).filter(([key, item]) => item !== null && !CONVERSATION_KEYS.test(key));
  const request_settings = rest.length > 0 ? Object.fromEntries(rest) : undefined;
  return { ...turns, reference: last, tools: request.tools, request_settings };
}

/** Reads a response cell. `ofModel`: the row has a request, so the cell is expected to hold a vendor's reply. */
export function responseReading(cell: Json | undefined, ofModel: boolean): Reading {
  if (cell === undefined || cell === null) return {};
  const value = typeof cell === 'string' && !REPLY_HINT.test(cell) && cell !== '{}' ? cell : nested(cell);
  if (typeof value === 'string') return { response: contentIn(cell, 'model') };
  const outer = asObject(value);
  const keys = Object.keys(outer);
  // Vertex's inference stores a failure as the text {"error": ...}.
  if (outer.error && (keys.length === 1 || (ofModel && isObject(cell)))) return { error: errorText(outer.error) };
  if (ofModel && isObject(value) && keys.length === 0) return {};
  if (typeof outer.status_code === 'number' && (ofModel || 'body' in outer || 'request_id' in outer)) {
    const reading = responseReading(outer.body, true);
    return outer.status_code === 200 ? reading : { error: reading.error ?? `HTTP status ${outer.status_code}` };
  }
  const isReply = isReplyBody(outer) || (ofModel && typeof cell === 'object');
  return (isReply ? replyReading(value) : undefined) ?? { response: contentIn(cell, 'model') };
}

const REPLY_HINT = /^\s*\{[\s\S]*?(?:error|candidates|choices|[fF]eedback|status_code|"object")/;

function isReplyBody(body: JsonObject): boolean {
  const first = asObject([body.choices ?? body.candidates ?? null].flat()[0]);
  const marks = [first.message, asObject(first.content).parts, first.finishReason, first.finish_reason];
  const envelope = body.promptFeedback ?? body.prompt_feedback ?? body.usageMetadata ?? body.usage_metadata;
  return marks.some(Boolean) || isObject(envelope) || /^(?:chat\.completion|response)$/.test(asText(body.object) ?? '');
}

function replyReading(value: Json): Reading | undefined {
  const reply = readReply(value);
  const body = asObject(value);
  if (!reply && !isReplyBody(body) && !body.candidates && !body.choices) return undefined;
  const finish_reason = reply?.finishReason;
  const response = reply && answerIn(reply.content);
  if (reply && hasToolParts(reply.content)) {
    const before = reply.content.parts.slice(0, reply.content.parts.length - (response?.parts.length ?? 0));
    return { response, finish_reason, later: [{ role: 'model', parts: before }] };
  }
  if (response) return { response, finish_reason };
  if (finish_reason === 'stop') return { response: { role: 'model', parts: [{ text: '' }] }, finish_reason };
  const blocked = finish_reason === 'content_filter';
  return { finish_reason, error: blocked ? 'A content filter blocked the response.' : 'The model gave no response.' };
}

export function errorText(error: Json): string {
  return asText(asObject(error).message) ?? jsonText(error);
}
