import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { readDocuments } from '../messages/documents.ts';
import { readMessages } from '../messages/messages.ts';
import { readFinishReason, readReply } from '../messages/reply.ts';
import { readRequest } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { usageOf } from '../messages/usage.ts';
import { asObject, asText, structured } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';
import { type IndexedItem, indexed, lostMessages } from './indexed.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({
  model: ['LLM'],
  embedding: ['EMBEDDING'],
  retriever: ['RETRIEVER'],
  reranker: ['RERANKER'],
  tool: ['TOOL'],
  agent: ['AGENT'],
  guardrail: ['GUARDRAIL'],
  evaluator: ['EVALUATOR'],
});

const KIND = 'openinference.span.kind';
const REPLY = 'llm.output_messages.';
/** What stands in for content that the app chose to hide. */
const REDACTED = '__REDACTED__';

/** Arize's conventions, used by Phoenix and by many frameworks' own exporters. */
export const openInference: Dialect = {
  // A full span may have lost its kind.
  matches: (span) =>
    span.has(KIND) || span.has('input.value') || span.has('output.value') || span.has('llm.token_count.prompt'),
  captureHint: 'Unset the OPENINFERENCE_HIDE_* variables, and the hide options of the trace config.',
  kind(span) {
    const kind = span.text(KIND);
    if (kind) return KINDS.get(kind) ?? KINDS.get(kind.toUpperCase()) ?? 'step';
    if (span.has('gen_ai.operation.name')) return undefined;
    return span.has('llm.token_count.prompt') || span.has('llm.model_name') ? 'model' : 'step';
  },
  name: (span) => (span.get(KIND) === 'TOOL' ? span.text('tool.name') : undefined),
  input: (span) => ownValue(span, 'input.value', 'input.mime_type') ?? span.get('reranker.query'),
  output: (span) => ownValue(span, 'output.value', 'output.mime_type'),
  request(span) {
    const items = indexed(span.span.attributes, 'llm.input_messages.');
    const messages = readMessages(items.map(messageOf));
    if (!messages) return readRequest(span.get('llm.prompts.0.prompt.text') ?? span.get('llm.prompts'));
    const lost = lostMessages(span.span, items, REPLY);
    // Some instrumentations leave a tool's result out of the flattened messages.
    const partial = items.some(({ fields }) => fields.size === 1 && fields.get('message.role') === 'tool');
    if (!lost && !partial) return { messages };
    const body = span.value('input.value');
    return (typeof body === 'object' ? readRequest(body) : undefined) ?? { messages, lost };
  },
  reply(span) {
    const messages = indexed(span.span.attributes, REPLY).map(messageOf);
    // Only the body tells several choices from the several items of one turn.
    const body = messages.length > 1 ? span.value('output.value') : undefined;
    return (
      (isObject(body) ? readReply(body) : undefined) ??
      readReply(messages.length > 0 ? messages : span.get('llm.choices.0.completion.text'))
    );
  },
  documents(span) {
    const prefix = span.get(KIND) === 'RERANKER' ? 'reranker.output_documents.' : 'retrieval.documents.';
    const items = indexed(span.span.attributes, prefix);
    if (items.length > 0) return readDocuments(items.map(documentOf));
    // No documents leave no attributes, so a retriever that recorded its query found none.
    const recorded = span.has('input.value') && span.get('input.value') !== REDACTED;
    return recorded && !span.has('output.value') && span.get(KIND) === 'RETRIEVER' ? [] : undefined;
  },
  tools(span) {
    const schemas = indexed(span.span.attributes, 'llm.tools.').map(({ fields }) => fields.get('tool.json_schema'));
    const tools = schemas.length > 0 ? schemas : asObject(span.value('llm.invocation_parameters')).tools;
    return tools ? readTools(tools as Json) : undefined;
  },
  model: (span) => span.text('llm.model_name') ?? span.text('embedding.model_name'),
  provider: (span) => span.text('llm.provider') ?? span.text('llm.system'),
  usage: (span) =>
    usageOf({
      input: span.get('llm.token_count.prompt'),
      output: span.get('llm.token_count.completion'),
      cacheRead: span.get('llm.token_count.prompt_details.cache_read'),
      cacheWrite: span.get('llm.token_count.prompt_details.cache_write'),
      reasoning: span.get('llm.token_count.completion_details.reasoning'),
    }),
  finishReason: (span) => readFinishReason(span.get('llm.finish_reason')),
  callId: (span) => span.text('tool.id') ?? span.text('tool_call.id'),
  tags: (span) => (span.has('metadata') ? { metadata: Object.entries(asObject(span.value('metadata'))) } : undefined),
};

function ownValue(span: RecordedSpan, key: string, typeKey: string): Json | undefined {
  const type = span.get(typeKey);
  const value = type === 'application/json' ? span.json(key) : type ? span.get(key) : span.value(key);
  return value === REDACTED ? undefined : value;
}

function shown(value: Json | undefined): Json {
  return value === REDACTED ? null : (value ?? null);
}

/** Rebuilds a flattened message in OpenAI's shape. */
function messageOf({ fields }: IndexedItem): JsonObject {
  const role = fields.get('message.role') ?? null;
  const content = shown(fields.get('message.content'));
  if (fields.size === 2 && content !== null) return { role, content };

  const parts = indexed(fields, 'message.contents.').map(({ fields: part }): Json => {
    const url = asText(shown(part.get('message_content.image.image.url') ?? part.get('message_content.image.url')));
    if (url) return { type: 'image', url };
    const type = part.get('message_content.type') === 'reasoning' ? 'reasoning' : 'text';
    return { type, text: shown(part.get('message_content.text')) };
  });
  const calls = indexed(fields, 'message.tool_calls.').map(({ fields: call }) => ({
    id: call.get('tool_call.id') ?? null,
    name: call.get('tool_call.function.name') ?? null,
    arguments: shown(call.get('tool_call.function.arguments')),
  }));
  const name = fields.get('message.function_call_name');
  if (name) calls.push({ id: null, name, arguments: shown(fields.get('message.function_call_arguments_json')) });
  const answered = fields.get('message.tool_call_id') ?? null;
  return {
    // Anthropic's results keep the role `user`.
    role: answered && role === 'user' ? 'tool' : role,
    content: content || parts,
    name: fields.get('message.name') ?? null,
    tool_calls: calls,
    tool_call_id: answered,
  };
}

function documentOf({ fields }: IndexedItem): JsonObject {
  const document: JsonObject = {};
  for (const [key, name] of DOCUMENT_FIELDS) {
    const value = shown(fields.get(key));
    if (value !== null) document[name] = name === 'metadata' ? structured(value) : value;
  }
  return document;
}

const DOCUMENT_FIELDS = ['id', 'content', 'score', 'metadata'].map((name) => [`document.${name}`, name] as const);
