import type { Json, JsonObject } from '../../model/json.ts';
import { readFinishReason, readReply } from '../messages/reply.ts';
import { requestOf } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { readUsage } from '../messages/usage.ts';
import { asList, asObject, asText } from '../messages/values.ts';
import { type Dialect, type Kind, kindTable } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

const KINDS = kindTable({
  flow: ['haystack.pipeline.run', 'haystack.async_pipeline.run'],
  agent: ['haystack.agent.run'],
  model: ['haystack.agent.step.llm'],
  tool: ['haystack.agent.step.tool'],
});

/** A component's class is named after what it does. */
const COMPONENTS: [Kind, RegExp][] = [
  ['model', /Generator$/],
  ['embedding', /Embedder$/],
  ['retriever', /(?:Retriever|WebSearch)$/],
  ['reranker', /Ranker$/],
];

/** Haystack's own tracing. */
export const haystack: Dialect = {
  matches: ({ span }) => span.name.startsWith('haystack.'),
  captureHint: 'Set HAYSTACK_CONTENT_TRACING_ENABLED to true before Haystack is imported.',
  kind(span) {
    const type = span.text('haystack.component.type') ?? '';
    return KINDS.get(span.span.name) ?? COMPONENTS.find(([, pattern]) => pattern.test(type))?.[0] ?? 'step';
  },
  name: (span) => span.text('haystack.tool.name') ?? span.text('haystack.component.name'),
  input: (span) => own(span, 'input'),
  output: (span) => own(span, 'output'),
  error(span) {
    if (!span.get('haystack.tool.error')) return undefined;
    return asText(asObject(own(span, 'output')).error) ?? `${span.text('haystack.tool.name')} failed`;
  },
  request: (span) => requestOf(own(span, 'input'), asObject(own(span, 'input')).system_prompt),
  reply: (span) => readReply(asList(asObject(own(span, 'output')).replies)[0]),
  tools(span) {
    const { tools } = asObject(own(span, 'input'));
    // A serialised tool's `function` is an import path, which would pass for OpenAI's envelope.
    return tools ? readTools(asList(tools).map((tool) => ({ function: asObject(tool).data ?? tool }))) : undefined;
  },
  model: (span) => asText(metaOf(span).model),
  usage: (span) => readUsage(metaOf(span).usage),
  finishReason: (span) => readFinishReason(metaOf(span).finish_reason),
};

function own(span: RecordedSpan, side: 'input' | 'output'): Json | undefined {
  return span.value(`${span.span.name.replace(/\.run$/, '')}.${side}`) ?? span.value(`haystack.pipeline.${side}_data`);
}

/** A chat reply holds its own details. Those of a text reply or an embedding are beside it. */
function metaOf(span: RecordedSpan): JsonObject {
  const { replies, meta } = asObject(own(span, 'output'));
  return asObject(asObject(asList(replies)[0]).meta ?? asList(meta)[0]);
}
