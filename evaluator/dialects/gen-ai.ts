import { contentOf } from '../../model/content.ts';
import type { Json } from '../../model/json.ts';
import { readDocuments } from '../messages/documents.ts';
import { readMessages } from '../messages/messages.ts';
import { readFinishReason, readReply } from '../messages/reply.ts';
import { requestOf } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { usageOf } from '../messages/usage.ts';
import { asList, asObject, asText, structured } from '../messages/values.ts';
import { type Dialect, type Kind, kindTable, type RecordedRequest } from './dialect.ts';
import { eventsOf, inputMessagesIn, outputMessagesIn } from './gen-ai-events.ts';
import { failureOf } from './opentelemetry.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({
  model: ['chat', 'generate_content', 'text_completion', 'completion', 'responses'],
  embedding: ['embeddings', 'embedding', 'embed'],
  retriever: ['retrieval', 'retrieve', 'vector_db_retrieve'],
  reranker: ['rerank'],
  tool: ['execute_tool'],
  agent: ['invoke_agent'],
  flow: ['invoke_workflow'],
  guardrail: ['guardrail', 'apply_guardrail', 'moderation'],
  other: ['create_agent'],
});

const NAME_KEYS: { [K in Kind]?: string } = {
  tool: 'gen_ai.tool.name',
  agent: 'gen_ai.agent.name',
  flow: 'gen_ai.workflow.name',
  retriever: 'gen_ai.data_source.id',
};

/** The OpenTelemetry GenAI conventions, old and new, with content in attributes, span events or log records. */
export const genAi: Dialect = {
  matches: (span) =>
    span.has('gen_ai.operation.name') ||
    span.has('gen_ai.system') ||
    span.has('gen_ai.request.model') ||
    span.has('gen_ai.response.model') ||
    span.has('gen_ai.input.messages') ||
    span.has('gen_ai.output.messages') ||
    span.has('gen_ai.tool.name') ||
    span.has('gen_ai.usage.input_tokens') ||
    span.has('gen_ai.usage.prompt_tokens') ||
    span.logs.some(({ eventName }) => eventName.startsWith('gen_ai.') && eventName !== 'gen_ai.evaluation.result'),
  captureHint:
    "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to true (SPAN_ONLY in newer versions) or turn on the instrumentation's own content option, and export logs as well as traces.",
  kind: kindOf,
  name(span) {
    const kind = kindOf(span);
    const key = NAME_KEYS[kind];
    if (!key) return undefined;
    const { name } = span.span;
    const prefix = `${span.get('gen_ai.operation.name')} `;
    return span.text(key) ?? (name.startsWith(prefix) ? name.slice(prefix.length) : name);
  },
  input: (span) =>
    span.value('gen_ai.tool.call.arguments') ?? span.get('gen_ai.retrieval.query.text') ?? plain(inputOf(span)),
  output: (span) =>
    span.json('gen_ai.tool.call.result') ?? span.value('gen_ai.retrieval.documents') ?? plain(outputOf(span)),
  // Some frameworks leave the status unset when a callback handled the failure.
  error: (span) => (span.has('error.type') ? failureOf(span) : undefined),
  request: genAiRequest,
  reply: (span) => readReply(outputOf(span)),
  documents(span) {
    const documents = span.value('gen_ai.retrieval.documents');
    return Array.isArray(documents) ? readDocuments(documents) : undefined;
  },
  query: (span) => span.text('gen_ai.retrieval.query.text'),
  tools(span) {
    const definitions = content(span, 'gen_ai.tool.definitions');
    return definitions ? readTools(definitions) : undefined;
  },
  model: (span) => asText(detail(span, 'gen_ai.response.model') ?? detail(span, 'gen_ai.request.model')),
  provider: (span) => span.text('gen_ai.provider.name') ?? span.text('gen_ai.system'),
  usage: (span) =>
    usageOf({
      input: detail(span, 'gen_ai.usage.input_tokens') ?? span.get('gen_ai.usage.prompt_tokens'),
      output: detail(span, 'gen_ai.usage.output_tokens') ?? span.get('gen_ai.usage.completion_tokens'),
      cacheRead:
        span.get('gen_ai.usage.cache_read.input_tokens') ??
        span.get('gen_ai.usage.cache_read_input_tokens') ??
        span.get('gen_ai.usage.details.cache_read_tokens'),
      cacheWrite:
        span.get('gen_ai.usage.cache_creation.input_tokens') ??
        span.get('gen_ai.usage.cache_write.input_tokens') ??
        span.get('gen_ai.usage.cache_creation_input_tokens') ??
        span.get('gen_ai.usage.cache_write_input_tokens') ??
        span.get('gen_ai.usage.details.cache_write_tokens'),
      reasoning:
        span.get('gen_ai.usage.reasoning.output_tokens') ??
        span.get('gen_ai.usage.reasoning_tokens') ??
        span.get('gen_ai.usage.details.reasoning_tokens'),
    }),
  finishReason: (span) => readFinishReason(asList(span.value('gen_ai.response.finish_reasons'))[0]),
  responseId: (span) => span.text('gen_ai.response.id'),
  callId: (span) => span.text('gen_ai.tool.call.id'),
};

function kindOf(span: RecordedSpan): Kind {
  const operation = detail(span, 'gen_ai.operation.name');
  if (operation !== undefined) return KINDS.get(operation) ?? 'step';
  if (span.has('gen_ai.tool.name')) return 'tool';
  if (/embed/i.test(span.text('gen_ai.request.model') ?? '')) return 'embedding';
  if (span.has('gen_ai.request.model') || span.has('gen_ai.response.model') || span.logs.length > 0) return 'model';
  return span.has('gen_ai.agent.name') ? 'agent' : 'step';
}

/** A GenAI attribute of the span or, failing that, of one of its events. */
function detail(span: RecordedSpan, key: string): Json | undefined {
  return span.get(key) ?? eventsOf(span).find(({ fields }) => fields[key] !== undefined)?.fields[key] ?? undefined;
}

function content(span: RecordedSpan, key: string): Json | undefined {
  return span.value(key) ?? structured(detail(span, key));
}

function inputOf(span: RecordedSpan): Json | undefined {
  return content(span, 'gen_ai.input.messages') ?? inputMessagesIn(eventsOf(span)) ?? content(span, 'gen_ai.prompt');
}

function outputOf(span: RecordedSpan): Json | undefined {
  return (
    content(span, 'gen_ai.output.messages') ?? outputMessagesIn(eventsOf(span)) ?? content(span, 'gen_ai.completion')
  );
}

export function genAiRequest(span: RecordedSpan): RecordedRequest | undefined {
  const input = inputOf(span);
  // Early versions of Spring AI list the texts without their roles, so only the last is known to be the user's.
  if (
    Array.isArray(input) &&
    input.length > 1 &&
    input.every((item) => typeof item === 'string') &&
    !readMessages(input)
  ) {
    return { messages: [contentOf('user', input.at(-1) ?? '')], lost: 'oldest' };
  }
  return requestOf(input, content(span, 'gen_ai.system_instructions'));
}

/** The conventions have no way to say that a step took or gave a string, other than as one message of text. */
function plain(messages: Json | undefined): Json | undefined {
  if (!Array.isArray(messages) || messages.length !== 1 || !asObject(messages[0]).role) return messages;
  const [part, ...others] = readMessages(messages)?.[0]?.parts ?? [];
  return part && 'text' in part && !part.thought && others.length === 0 ? part.text : messages;
}
