import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import type { Attributes } from '../../model/span.ts';
import { readDocuments } from '../messages/documents.ts';
import { readMessages } from '../messages/messages.ts';
import { readReply } from '../messages/reply.ts';
import { withSystem } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { usageOf } from '../messages/usage.ts';
import { structured } from '../messages/values.ts';
import { callArgument } from './call-argument.ts';
import { type Dialect, kindTable, type RecordedRequest } from './dialect.ts';
import { genAiRequest } from './gen-ai.ts';
import { partsOrText } from './gen-ai-events.ts';
import { type IndexedItem, indexed, lostMessages } from './indexed.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({ flow: ['workflow'], agent: ['agent'], tool: ['tool'], guardrail: ['guardrail'] });
const REQUEST_TYPES = kindTable({ model: ['chat', 'completion'], embedding: ['embedding'], reranker: ['rerank'] });

const RESULT_EVENTS = new Set(['db.query.result', 'db.search.result', 'db.pinecone.query.result']);

/** Traceloop's conventions. Newer versions write GenAI messages, and older ones flatten them into indexed keys. */
export const openLlmetry: Dialect = {
  matches: (span) =>
    span.has('traceloop.span.kind') ||
    span.has('traceloop.workflow.name') ||
    span.has('llm.request.type') ||
    span.has('gen_ai.prompt.0.content') ||
    hasCompletion(span) ||
    span.span.scope.name.startsWith('@traceloop/') ||
    (span.span.scope.name.startsWith('opentelemetry.instrumentation.') && span.under('traceloop.').length > 0) ||
    isVectorQuery(span),
  captureHint: 'Unset TRACELOOP_TRACE_CONTENT, or set it to true.',
  kind(span) {
    if (isVectorQuery(span)) return 'retriever';
    const declared = span.get('traceloop.span.kind');
    const kind = REQUEST_TYPES.get(span.get('llm.request.type')) ?? KINDS.get(declared);
    if (kind || span.has('gen_ai.operation.name')) return kind;
    if (hasCompletion(span) || span.has('gen_ai.prompt.0.content')) return declared ? 'step' : 'model';
    return declared ? 'step' : undefined;
  },
  name: (span) => (span.has('traceloop.span.kind') ? span.text('traceloop.entity.name') : undefined),
  input: (span) => argumentIn(span.json('traceloop.entity.input')) ?? flattened(span, 'prompt'),
  output: (span) => resultIn(span.json('traceloop.entity.output')) ?? flattened(span, 'completion'),
  request(span) {
    const items = indexed(span.span.attributes, prefixOf(span, 'prompt'));
    const messages = readMessages(items.map((item) => messageOf(item, 'user')));
    if (!messages) return withoutEncodedInput(genAiRequest(span));
    const lost = lostMessages(span.span, items, prefixOf(span, 'completion'));
    return { messages: withSystem(span.value('gen_ai.system_instructions'), messages), lost };
  },
  reply: (span) => readReply(flattened(span, 'completion')),
  documents(span) {
    const results = span.span.events.filter(({ name }) => RESULT_EVENTS.has(name));
    if (results.length === 0) return isVectorQuery(span) ? [] : undefined;
    return readDocuments(results.map(({ attributes }) => hitOf(attributes)));
  },
  tools(span) {
    const functions = indexed(span.span.attributes, 'llm.request.functions.');
    return functions.length > 0 ? readTools(functions.map(({ fields }) => Object.fromEntries(fields))) : undefined;
  },
  model: (span) => span.text('llm.response.model') ?? span.text('llm.request.model'),
  usage: (span) =>
    usageOf({ input: span.get('llm.usage.prompt_tokens'), output: span.get('llm.usage.completion_tokens') }),
  tags: (span) => ({ metadata: span.under('traceloop.association.properties.') }),
};

function hasCompletion(span: RecordedSpan): boolean {
  return span.has('gen_ai.completion.0.role') || span.has('gen_ai.completion.0.content');
}

function isVectorQuery({ span }: RecordedSpan): boolean {
  return span.events.some(({ name }) => RESULT_EVENTS.has(name) || name === 'db.query.embeddings');
}

/** The keys of a result event end in `id`, `score`, `document` and so on. Some stores keep the text in the metadata. */
function hitOf(attributes: Attributes): JsonObject {
  const fields = [...attributes].flatMap(([key, value]) => {
    const name = key.slice(key.lastIndexOf('.') + 1);
    if (value === null || name === 'vector') return [];
    return [name === 'metadata' || name === 'entity' ? ['metadata', structured(value)] : [name, value]];
  });
  return Object.fromEntries(fields);
}

/** A decorated function records `{args, kwargs}`, and a LangChain run `{inputs, tags, ...}`. */
function argumentIn(recorded: Json | undefined): Json | undefined {
  if (!isObject(recorded) || !('kwargs' in recorded)) return recorded;
  return recorded.inputs ?? recorded.query ?? structured(recorded.input_str) ?? callArgument(recorded);
}

function resultIn(recorded: Json | undefined): Json | undefined {
  if (!isObject(recorded) || !('kwargs' in recorded) || recorded.lc) return recorded;
  return recorded.outputs ?? recorded.output ?? recorded;
}

type Side = 'prompt' | 'completion';

/** The earliest versions came before the `gen_ai.` names. */
function prefixOf(span: RecordedSpan, side: Side): string {
  return span.has('llm.prompts.0.content') || span.has('llm.prompts.0.user') ? `llm.${side}s.` : `gen_ai.${side}.`;
}

function flattened(span: RecordedSpan, side: Side): Json[] | undefined {
  const role = side === 'prompt' ? 'user' : 'assistant';
  const messages = indexed(span.span.attributes, prefixOf(span, side)).map((item) => messageOf(item, role));
  return messages.length > 0 ? messages : undefined;
}

/** Rebuilds a flattened message in OpenAI's shape. */
function messageOf({ fields, index }: IndexedItem, usualRole: string): JsonObject {
  // A later message with no role has lost it at the attribute limit, and may be anyone's.
  const role = fields.get('role') ?? (index === 0 || usualRole === 'assistant' ? usualRole : null);
  const content = fields.get('content') ?? fields.get('user');
  const calls = indexed(fields, 'tool_calls.').map((call) => Object.fromEntries(call.fields));
  const name = fields.get('function_call.name');
  if (name) calls.push({ name, arguments: fields.get('function_call.arguments') ?? null });
  return {
    role,
    // A turn that only called tools is replayed as the text `null`.
    content: role === 'assistant' && content === 'null' ? null : (partsOrText(content) ?? null),
    tool_calls: calls,
    tool_call_id: fields.get('tool_call_id') ?? null,
    finish_reason: fields.get('finish_reason') ?? null,
  };
}

/** For the Responses API, the whole input list is recorded as the text of one user message. */
function withoutEncodedInput(request: RecordedRequest | undefined): RecordedRequest | undefined {
  const [only, ...others] = request?.messages.filter(({ role }) => role !== 'system') ?? [];
  const [part] = only?.parts ?? [];
  if (!request || others.length > 0 || !part || !('text' in part) || !part.text.startsWith('[{')) return request;
  const decoded = readMessages(structured(part.text));
  return decoded ? { messages: [...request.messages.filter((message) => message !== only), ...decoded] } : request;
}
