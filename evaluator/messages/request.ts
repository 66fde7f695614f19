import type { Content } from '../../model/content.ts';
import type { ToolDeclaration } from '../../model/eval-case.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { readMessages } from './messages.ts';
import { readParts } from './parts.ts';
import { readTools } from './tools.ts';
import { asList, asObject, asText, fieldsOf } from './values.ts';

/** What a model was sent. System text is among the messages, wherever the vendor keeps it. */
export type ModelRequest = { messages: Content[]; tools?: ToolDeclaration[]; model?: string };

/** Reads a request body of any vendor, a list of messages, or bare text. Gives `undefined` for anything else. */
export function readRequest(value: Json | undefined): ModelRequest | undefined {
  const direct = readTurns(value);
  if (direct || !isObject(value)) return direct && { messages: direct };

  const body = fieldsOf(value);
  const messages = readTurns(
    body.messages ?? body.contents ?? body.input ?? body.prompt ?? body.prompts ?? cohereTurns(body),
  );
  if (!messages) return undefined;
  const config = asObject(body.config);
  const system =
    body.system ??
    body.instructions ??
    body.preamble ??
    body.systemInstruction ??
    body.system_instruction ??
    config.systemInstruction ??
    config.system_instruction;
  const tools = readTools(body.tools ?? body.functions ?? config.tools ?? asObject(body.toolConfig).tools);
  const model = asText(body.model ?? body.modelId);
  return { messages: withSystem(system, messages), ...(tools.length > 0 && { tools }), ...(model && { model }) };
}

/** Cohere's first chat API keeps the user's turn apart from the history. */
function cohereTurns({ message, chat_history }: JsonObject): Json | undefined {
  if (typeof message !== 'string') return undefined;
  const earlier = asList(chat_history).map(asObject);
  return [
    ...earlier.map(({ role = null, message: content = null }) => ({ role, content })),
    { role: 'user', content: message },
  ];
}

/** Where messages are expected, text or bare parts stand for one user message. */
function readTurns(value: Json | undefined): Content[] | undefined {
  const messages = readMessages(value);
  if (messages || !(typeof value === 'string' || Array.isArray(value))) return messages;
  const parts = readParts(value);
  return parts.length > 0 && !parts.some((part) => 'data' in part) ? [{ role: 'user', parts }] : undefined;
}

/** Puts system text that was sent apart (as text, parts or a message) before the messages, unless they repeat it. */
export function withSystem(system: Json | undefined, messages: Content[]): Content[] {
  if (!system) return messages;
  const parts = readMessages(system)?.flatMap((message) => message.parts) ?? readParts(system);
  const text = JSON.stringify(parts);
  const repeated = messages.some((message) => message.role === 'system' && JSON.stringify(message.parts) === text);
  return repeated || parts.length === 0 ? messages : [{ role: 'system', parts }, ...messages];
}

/** Reads a request whose system text was recorded apart from it. */
export function requestOf(value: Json | undefined, system: Json | undefined): ModelRequest | undefined {
  const request = readRequest(value);
  return request && system ? { ...request, messages: withSystem(system, request.messages) } : request;
}
