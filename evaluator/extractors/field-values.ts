import { type Content, contentOf, type Role } from '../../model/content.ts';
import type { ContextDocument, EvalCase } from '../../model/eval-case.ts';
import type { ExtractedField } from '../../model/extraction.ts';
import { isObject, type Json } from '../../model/json.ts';
import { eventsIn, historyIn, shown } from '../datasets/rows/content.ts';
import { answerIn, splitConversation, spokenTurns } from '../messages/conversation.ts';
import { readDocuments } from '../messages/documents.ts';
import { readMessages } from '../messages/messages.ts';
import { asList, asObject, structured } from '../messages/values.ts';

/** Turns what a rule gave into its field. Null gives an empty field. Throws if the value makes no sense there. */
export const FIELD_READERS: { [Field in ExtractedField]: (value: Json) => EvalCase[Field] } = {
  prompt: (value) => turnIn(value, 'user'),
  response: (value) => turnIn(value, 'model'),
  reference: (value) => turnIn(value, 'model') ?? undefined,
  context: documentsIn,
  conversation_history: (value) => spokenTurns(historyIn(listed(value))),
  intermediate_events: (value) => eventsIn(listed(value)),
};

/** Any value stays as it is, except that messages give their turn. */
function turnIn(value: Json, role: Role): Content | null {
  if (value === null) return null;
  const items = asList(value);
  const messages = items.length > 0 && items.every((item) => asObject(item).role) ? readMessages(items) : undefined;
  const last = messages?.at(-1);
  // An app's own object may have a `role` too.
  if (!messages || !last || last.parts.length === 0) return contentOf(role, value);
  if (messages.length === 1) return { role, parts: last.parts };
  return role === 'user' ? splitConversation(messages).prompt : last.role === 'model' ? answerIn(last) : null;
}

const DOCUMENT_KEYS = new Set(['text', 'id', 'score', 'metadata', 'value']);

function documentsIn(value: Json): ContextDocument[] {
  // A function may return some of the default case's documents, which need no second wrapping.
  return readDocuments(value).map((document) => {
    const item = document.value;
    const wrapped =
      isObject(item) && 'text' in item && 'value' in item && Object.keys(item).every((key) => DOCUMENT_KEYS.has(key));
    return wrapped ? { ...document, value: item.value } : document;
  });
}

function listed(value: Json): Json {
  const list = structured(value);
  if (typeof list !== 'object') throw new Error(`it needs a list, but got ${shown(value)}`);
  return isObject(list) && Array.isArray(list.messages) ? list.messages : list;
}
