import { type Content, textOf } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { readDocuments } from '../messages/documents.ts';
import { readFinishReason, readReply } from '../messages/reply.ts';
import { readRequest } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { readUsage } from '../messages/usage.ts';
import { asList, asObject, asText, structured } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({
  model: ['LLMChatStartEvent', 'LLMCompletionStartEvent'],
  embedding: ['EmbeddingStartEvent'],
  retriever: ['RetrievalStartEvent'],
  reranker: ['ReRankStartEvent'],
  step: ['QueryStartEvent', 'SynthesizeStartEvent', 'workflow.output'],
});

/** LlamaIndex's own OpenTelemetry package. A span is a method call, and all content is in its events. */
export const llamaIndex: Dialect = {
  matches: ({ span }) => span.scope.name === 'llamaindex.opentelemetry.tracer',
  kind(span) {
    if (toolCallField(span, 'tool_name')) return 'tool';
    const { name, events } = span.span;
    return (
      events.map((event) => KINDS.get(event.name)).find(Boolean) ??
      (/ChatEngine\.\w*chat$/.test(name) ? 'step' : undefined)
    );
  },
  name: (span) => toolCallField(span, 'tool_name'),
  callId: (span) => toolCallField(span, 'tool_id'),
  input: (span) => field(span, 'query', 'query.query_str', 'str_or_query_bundle', 'str_or_query_bundle.query_str'),
  output: (span) => field(span, 'response.response'),
  request(span) {
    const request = readRequest(structured(field(span, 'messages')) ?? field(span, 'prompt'));
    return request && { messages: request.messages.map(observationAsResult) };
  },
  reply(span) {
    const blocks = structured(field(span, 'response.message.blocks'));
    const tool_calls = structured(field(span, 'response.message.additional_kwargs.tool_calls')) ?? null;
    return readReply(blocks ? { role: 'model', blocks, tool_calls } : field(span, 'response.text'));
  },
  documents(span) {
    const nodes = field(span, 'nodes');
    return nodes === undefined ? undefined : readDocuments(nodes);
  },
  tools(span) {
    const tools = field(span, 'additional_kwargs.tools');
    return tools ? readTools(tools) : undefined;
  },
  model: (span) => asText(field(span, 'response.raw.model', 'model_dict.model_name', 'model_dict.model')),
  usage: (span) =>
    readUsage(fieldsUnder(span, 'response.raw.usage.')) ??
    readUsage(fieldsUnder(span, 'response.raw.usage_metadata.')) ??
    readUsage(fieldsUnder(span, 'response.additional_kwargs.')),
  finishReason(span) {
    const [choice] = asList(structured(field(span, 'response.raw.choices')));
    return readFinishReason(asObject(choice).finish_reason ?? field(span, 'response.raw.stop_reason'));
  },
};

/** What LlamaIndex needs on top of OpenInference, whose instrumentation wraps each of its methods. */
export const llamaIndexThroughOpenInference: Dialect = {
  matches: ({ span }) => span.scope.name === 'openinference.instrumentation.llama_index',
  // Every method of a model is marked as a model call, also those that only prepare one.
  kind: ({ span }) => (/\._(?:prepare|validate)_/.test(span.name) ? 'other' : undefined),
  output(span) {
    const output = span.get('openinference.span.kind') === 'TOOL' ? span.value('output.value') : undefined;
    return isObject(output) ? output.raw_output : undefined;
  },
};

/** The value under one of the keys in the latest event that has any, since an end event has the last word. */
function field({ span }: RecordedSpan, ...keys: string[]): Json | undefined {
  for (const { attributes } of span.events.toReversed()) {
    const value = keys.map((key) => attributes.get(key)).find((found) => found !== undefined && found !== null);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** A tool's span has only the start of the request for it, as Python prints it. */
function toolCallField(span: RecordedSpan, key: 'tool_name' | 'tool_id'): string | undefined {
  if (!/Tool\.a?call$/.test(span.span.name)) return undefined;
  return span.text('llamaindex.step.input_summary')?.split(`${key}='`)[1]?.split("'")[0];
}

function fieldsUnder({ span }: RecordedSpan, prefix: string): Json {
  const end = span.events.findLast(({ name }) => name.endsWith('EndEvent'));
  const fields = [...(end?.attributes ?? [])].filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(fields.map(([key, value]) => [key.slice(prefix.length), value]));
}

/** A ReAct agent is told a tool's result in a user message, and the tool's own span does not hold it. */
function observationAsResult(message: Content): Content {
  const [, response] = (message.role === 'user' && /^Observation: (.*)$/s.exec(textOf(message))) || [];
  return response === undefined ? message : { role: 'user', parts: [{ function_response: { name: '', response } }] };
}
