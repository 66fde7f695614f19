import type { Json, JsonObject } from '../../model/json.ts';
import { readMessages } from '../messages/messages.ts';
import { asList, asNumber, asObject, asText, structured } from '../messages/values.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** A span event or a log record. The GenAI conventions have used both, for the same content. */
export type GenAiEvent = { name: string; timeNs: bigint; fields: JsonObject };

const NONE: GenAiEvent[] = [];
const known = new WeakMap<RecordedSpan, GenAiEvent[]>();

export function eventsOf(recorded: RecordedSpan): GenAiEvent[] {
  if (recorded.span.events.length === 0 && recorded.logs.length === 0) return NONE;
  const events = known.get(recorded) ?? readEvents(recorded);
  known.set(recorded, events);
  return events;
}

function readEvents({ span, logs }: RecordedSpan): GenAiEvent[] {
  const fromSpan = span.events
    .filter(({ name }) => name.startsWith('gen_ai.') && !name.endsWith('.chunk'))
    .map(({ name, timeNs, attributes }) => {
      const body = asObject(structured(attributes.get('gen_ai.event.content')));
      return { name, timeNs, fields: { ...Object.fromEntries(attributes), ...body } };
    });
  const names = new Set(fromSpan.map(({ name }) => name));
  const fromLogs = logs
    // A bridge may copy each log record onto its span.
    .filter(({ eventName }) => eventName.startsWith('gen_ai.') && !(names.has(eventName) && ROLE.test(eventName)))
    .map(({ eventName: name, timeNs, attributes, body }) => {
      const content = structured(body);
      const fields = typeof content === 'string' ? { content } : asObject(content);
      return { name, timeNs, fields: { ...Object.fromEntries(attributes), ...fields } };
    });
  return [...fromSpan, ...fromLogs];
}

const ROLE = /^gen_ai\.(system|user|assistant|tool)\.message$/;

/** The input messages, where each was sent as an event of its own. */
export function inputMessagesIn(events: GenAiEvent[]): JsonObject[] | undefined {
  const sent = events.filter(({ name }) => ROLE.test(name));
  if (sent.length === 0) return undefined;
  const messages = sent.map(({ name, fields }) => messageOf(fields, name.split('.')[1] as string));
  const tied = sent.some((event, at) => event.timeNs === sent[at - 1]?.timeNs);
  return tied && !isInOrder(messages) ? orderByMeaning(messages) : messages;
}

/** The first choice, where each was sent as an event of its own. */
export function outputMessagesIn(events: GenAiEvent[]): JsonObject[] | undefined {
  const [first] = events
    .filter(({ name }) => name === 'gen_ai.choice')
    .map(({ fields }) => fields)
    .sort((a, b) => (asNumber(a.index) ?? 0) - (asNumber(b.index) ?? 0));
  if (!first) return undefined;
  const message = structured(first.message);
  const fields = typeof message === 'string' || Array.isArray(message) ? { content: message } : asObject(message);
  return [{ ...messageOf({ ...first, ...fields }, 'assistant'), finish_reason: first.finish_reason ?? null }];
}

function messageOf(fields: JsonObject, role: string): JsonObject {
  const { id = null, name = null, tool_calls = null, tool_call_id = id } = fields;
  const content = role === 'tool' ? fields.content : partsOrText(fields.content);
  // Google's instrumentations put a whole Gemini message in `content`, with its true role.
  const whole = asObject(content);
  if (Array.isArray(whole.parts)) return { parts: whole.parts, role: role === 'system' ? role : (whole.role ?? role) };
  const calls = structured(tool_calls);
  return {
    role,
    content: role === 'tool' ? (structured(content) ?? null) : (content ?? null),
    name,
    tool_calls: calls,
    tool_call_id,
  };
}

/** Where content has to be a string, a list of parts is sent as JSON text. Other JSON is the message's own text. */
export function partsOrText(content: Json | undefined): Json | undefined {
  if (typeof content !== 'string' || !content.startsWith('[{')) return content;
  const parsed = structured(content);
  const parts = readMessages({ role: 'user', content: parsed })?.[0]?.parts ?? [];
  const isPart = (item: Json): boolean => 'type' in asObject(item) || Object.keys(asObject(item)).length === 1;
  return Array.isArray(parsed) && parsed.every(isPart) && !parts.some((part) => 'data' in part) ? parsed : content;
}

function callIdsOf(message: JsonObject): (string | undefined)[] {
  return asList(message.tool_calls).map((call) => asText(asObject(call).id));
}

/** Whether the user and the model take turns, and each tool result follows its call. */
function isInOrder(messages: JsonObject[]): boolean {
  const turns = messages.filter(({ role }) => role !== 'system');
  let waiting = new Set<Json | undefined>();
  for (const [at, turn] of turns.entries()) {
    if (turn.role === 'tool') {
      if (!waiting.delete(turn.tool_call_id ?? undefined)) return false;
    } else if (waiting.size > 0 || turn.role === (turns[at - 1]?.role ?? 'assistant')) return false;
    else waiting = new Set(callIdsOf(turn));
  }
  return waiting.size === 0 && turns.at(-1)?.role !== 'assistant';
}

/**
 * Records with one timestamp that travel in separate requests can arrive in any order. This restores what meaning
 * decides: turns alternate, tool rounds come last, and results follow their calls. If the messages do not fit that
 * pattern, they stay as they came.
 */
function orderByMeaning(messages: JsonObject[]): JsonObject[] {
  const withRole = (role: string): JsonObject[] => messages.filter((message) => message.role === role);
  const questions = withRole('user');
  const answers = withRole('assistant').filter((message) => callIdsOf(message).length === 0);
  if (questions.length !== answers.length + 1) return messages;
  const results = new Map<Json | undefined, JsonObject>(
    withRole('tool').map((result) => [result.tool_call_id, result]),
  );
  const rounds = withRole('assistant')
    .filter((message) => callIdsOf(message).length > 0)
    .flatMap((message) => [message, ...callIdsOf(message).map((id) => results.get(id))])
    .filter((message) => message !== undefined);
  const turns = questions.flatMap((question, at) => [question, ...answers.slice(at, at + 1)]);
  const ordered = [...withRole('system'), ...turns, ...rounds];
  return ordered.length === messages.length ? ordered : messages;
}
