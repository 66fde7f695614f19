import type { Content, Part, Role } from '../../model/content.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { readCall, readPart, readParts, readResult } from './parts.ts';
import { unprinted } from './printed.ts';
import { asList, asObject, asText, fieldsOf } from './values.ts';

const ROLES = new Map<string | undefined, Role | 'tool'>([
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'model'],
  ['model', 'model'],
  ['ai', 'model'],
  ['agent', 'model'],
  ['bot', 'model'],
  ['chatbot', 'model'],
  ['system', 'system'],
  ['developer', 'system'],
  ['tool', 'tool'],
  ['function', 'tool'],
  ['ipython', 'tool'],
]);

/** Takes `assistant` as well as `AIMessageChunk` and `MessageRole.USER`. */
function roleOf(name: Json | undefined): Role | 'tool' | undefined {
  if (typeof name !== 'string' || name.length > 40) return undefined;
  return (
    ROLES.get(name) ??
    ROLES.get(
      name
        .trim()
        .toLowerCase()
        .replace(/^messagerole\.|message(?:chunk)?$/, ''),
    )
  );
}

/**
 * Reads one message of any vendor, or gives `undefined` if the value is not one. As in Gemini, a tool's result is
 * a `user` message that holds a `function_response` part.
 */
export function readMessage(value: Json | undefined): Content | undefined {
  if (Array.isArray(value)) {
    const [role, content] = value;
    return value.length === 2 && typeof content === 'string' ? readMessage({ role: role ?? null, content }) : undefined;
  }
  if (typeof value === 'string') {
    const printed = unprinted(value);
    return isObject(printed) ? readMessage(printed) : undefined;
  }
  if (!isObject(value)) return undefined;
  const fields = isObject(value.data) && roleOf(value.type) ? value.data : fieldsOf(value);
  const content = fields.parts ?? fields.content ?? fields.contents ?? fields.blocks ?? fields.text;
  const className = fields === value || !Array.isArray(value.id) ? undefined : value.id.at(-1);
  const role =
    roleOf(fields.role) ??
    (content === undefined ? undefined : roleOf(className ?? value.type)) ??
    impliedRole(fields, content);
  if (role === undefined) return readItem(value);

  if (role === 'tool') return { role: 'user', parts: resultParts(fields, content) };
  if (role === 'model') return { role, parts: modelParts(fields, content) };
  return { role, parts: readParts(role === 'user' ? withoutGenkitAdditions(content) : content) };
}

function impliedRole(fields: JsonObject, content: Json | undefined): Role | 'tool' | undefined {
  if (content === undefined) return undefined;
  if (fields.tool_call_id || asObject(fields.additional_kwargs).tool_call_id) return 'tool';
  if (fields.role || !Array.isArray(fields.parts)) return undefined;
  return fields.kind === 'response' ? 'model' : 'user';
}

/** In the Responses API, calls, results and reasoning stand among the messages as items with no role. */
function readItem(item: JsonObject): Content | undefined {
  const part = typeof item.type === 'string' && item.type !== 'function' ? readPart(item) : undefined;
  if (item.type === 'reasoning') return { role: 'model', parts: part ? [part] : [] };
  if (part && 'function_call' in part) return { role: 'model', parts: [part] };
  return part && 'function_response' in part ? { role: 'user', parts: [part] } : undefined;
}

function modelParts(fields: JsonObject, content: Json | undefined): Part[] {
  const parts = readParts(content || fields.refusal || asObject(fields.audio).transcript);
  const thought = asText(fields.reasoning_content);
  if (thought) parts.unshift({ text: thought, thought: true });
  // LangChain repeats in `tool_calls` what Anthropic put in the content.
  if (parts.some((part) => 'function_call' in part)) return parts;
  const extra = asObject(fields.additional_kwargs);
  const listed = asList(fields.tool_calls ?? fields.toolCalls ?? fields.function_call);
  for (const call of listed.length > 0 ? listed : asList(extra.tool_calls ?? extra.function_call)) {
    if (isObject(call)) parts.push({ function_call: readCall(call) });
  }
  return parts;
}

function resultParts(fields: JsonObject, content: Json | undefined): Part[] {
  const parts = Array.isArray(content) ? readParts(content) : [];
  if (parts.some((part) => 'function_response' in part)) return parts;
  const extra = asObject(fields.additional_kwargs);
  return [{ function_response: readResult({ ...extra, ...fields, response: content ?? null }) }];
}

/** Genkit appends documents and format instructions to the user's message, and marks them. */
function withoutGenkitAdditions(content: Json | undefined): Json | undefined {
  if (!Array.isArray(content) || content.length < 2) return content;
  return content.filter((part) => {
    const { purpose } = asObject(asObject(part).metadata);
    return purpose !== 'context' && purpose !== 'output';
  });
}

/**
 * Reads a message or a list of them, leaving out items that are not messages. Gives `undefined` if none is.
 * A tool's result that has only an id gets the name of its call.
 */
export function readMessages(value: Json | undefined): Content[] | undefined {
  const lone = readMessage(value);
  if (lone || !Array.isArray(value)) return lone && [lone];
  const messages: Content[] = [];
  for (const item of value) {
    const message = readMessage(item);
    if (message) messages.push(message);
  }
  // LangChain sends a batch of conversations, nearly always of one.
  if (messages.length === 0) return Array.isArray(value[0]) ? readMessages(value[0]) : undefined;
  nameResults(messages);
  return messages;
}

function nameResults(messages: Content[]): void {
  let names: Map<string | undefined, string> | undefined;
  for (const { parts } of messages) {
    for (const part of parts) {
      if ('function_call' in part && part.function_call.id) {
        names ??= new Map();
        names.set(part.function_call.id, part.function_call.name);
      } else if ('function_response' in part) {
        part.function_response.name ||= names?.get(part.function_response.id) ?? '';
      }
    }
  }
}
