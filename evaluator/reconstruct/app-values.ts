// An app's functions take and return values of any shape. These find the words in them.
import { type Content, contentOf, textOf } from '../../model/content.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { answerIn, spokenTurns } from '../messages/conversation.ts';
import { readMessage, readMessages } from '../messages/messages.ts';
import { readParts } from '../messages/parts.ts';
import { unprinted } from '../messages/printed.ts';
import { readReply } from '../messages/reply.ts';
import { asList, asObject, fieldsOf, structured } from '../messages/values.ts';
import { isProse } from './wording.ts';

// Keys are compared in lower case and without underscores. Earlier ones win.
const QUESTION_KEYS = [
  ...['question', 'userquestion', 'usermessage', 'userinput', 'userquery', 'userprompt', 'usermsg', 'query'],
  ...['querystr', 'message', 'newmessage', 'input', 'inputs', 'prompt', 'q'],
];
const ANSWER_KEYS = [
  ...['answer', 'finalanswer', 'finaloutput', 'finalresponse', 'structuredresponse', 'response', 'reply', 'output'],
  ...['outputtext', 'result', 'generation', 'completion', 'text', 'content', 'message', 'raw'],
];
const HISTORY_KEYS = ['chathistory', 'conversationhistory', 'messagehistory', 'history', 'conversation'];
const MESSAGES_KEYS = ['messages', 'contents'];

function field(object: JsonObject, names: string[]): Json | undefined {
  let best: Json | undefined;
  let bestRank = names.length;
  for (const key in object) {
    const rank = names.indexOf(key.toLowerCase().replaceAll('_', ''));
    const value = object[key];
    if (rank < 0 || rank >= bestRank || value === null || value === '') continue;
    [best, bestRank] = [value, rank];
  }
  return best;
}

/** What an HTTP handler's request or response carries, often as JSON text. */
function bodyOf({ body }: JsonObject): JsonObject | undefined {
  const value = structured(body);
  return isObject(value) ? value : undefined;
}

/** Every string in a value, however deep. */
export function stringsIn(value: Json | undefined, found: string[] = []): string[] {
  const inner = typeof value === 'string' && /^\w+\(/.test(value) ? unprinted(value) : value;
  if (typeof inner === 'string') found.push(inner);
  else if (typeof inner === 'object' && inner !== null) for (const item of Object.values(inner)) stringsIn(item, found);
  return found;
}

/** What an argument plainly holds: the user's turn under a usual key, or a conversation that ends in it. */
type Asked = { question?: Content; messages?: Content[] };

export function askedIn(input: Json | undefined): Asked {
  if (typeof input === 'string') return input === '' ? {} : { question: contentOf('user', input) };
  const messages = readMessages(input);
  if (messages || !isObject(input)) return { messages };
  const sent = askedIn(bodyOf(input));
  if (sent.question || sent.messages) return sent;
  const listed = field(input, MESSAGES_KEYS);
  const earlier = readMessages(listed);
  const asked = askedIn(field(input, QUESTION_KEYS) ?? (typeof listed === 'string' ? listed : undefined));
  const history = field(input, HISTORY_KEYS);
  if (asked.question) return { ...asked, messages: asked.messages ?? earlier ?? readTurns(history) };
  const current = earlier ?? asked.messages;
  return { messages: current && [...readTurns(history), ...current] };
}

/** The text of a search's argument. */
export function queryIn(input: Json | undefined): string | undefined {
  if (typeof input === 'string') return input || undefined;
  const named = isObject(input) ? field(input, QUESTION_KEYS) : undefined;
  if (typeof named === 'string') return named;
  // Genkit's query is a document.
  const text = textOf({ role: 'user', parts: readParts(asObject(named).content) });
  const strings = stringsIn(named ?? input);
  return text || (strings.length === 1 ? strings[0] : strings.find(isProse));
}

/**
 * Turns any value into conversation turns: messages of any vendor, `[question, answer]` pairs, objects with a
 * question and an answer, or strings, which alternate between the user and the model.
 */
export function readTurns(value: Json | undefined): Content[] {
  const parsed = structured(value);
  const messages = readMessages(parsed) ?? readMessages(field(asObject(parsed), [...MESSAGES_KEYS, ...HISTORY_KEYS]));
  if (messages) return spokenTurns(messages);
  return asList(parsed).flatMap((item, at) => {
    const exchange = asObject(item);
    const pair = Array.isArray(item)
      ? item
      : [
          field(exchange, ['user', 'human', ...QUESTION_KEYS]),
          field(exchange, ['assistant', 'ai', 'bot', ...ANSWER_KEYS]),
        ];
    const [question, answer] = pair;
    if (pair.length === 2 && question && answer) return [contentOf('user', question), contentOf('model', answer)];
    return item === null || item === '' ? [] : [contentOf(at % 2 === 0 ? 'user' : 'model', item)];
  });
}

/**
 * The answer that a result plainly holds: under a usual key, or as the last message. Null if the result is a
 * conversation that does not end in one, and undefined if its shape says nothing.
 */
export function answeredIn(output: Json | undefined): Content | null | undefined {
  if (typeof output === 'string') return contentOf('model', output);
  if (Array.isArray(output)) return lastAnswer(readMessages(output));
  if (!isObject(output)) return undefined;
  const message = readMessage(output);
  if (message) return lastAnswer([message]);
  const fields = fieldsOf(output);
  const reply =
    fields.choices || fields.candidates || fields.generations || fields.object ? readReply(fields) : undefined;
  if (reply) return answerIn(reply.content);
  const named = field(fields, ANSWER_KEYS);
  const inner = answeredIn(named ?? (isObject(fields.state) ? fields.state : bodyOf(fields)));
  if (inner !== undefined) return inner;
  const listed = lastAnswer(readMessages(field(fields, MESSAGES_KEYS)));
  return named !== undefined && listed !== undefined ? contentOf('model', named) : listed;
}

function lastAnswer(messages: Content[] | undefined): Content | null | undefined {
  const last = messages?.at(-1);
  return last && (last.role === 'model' ? answerIn(last) : null);
}
