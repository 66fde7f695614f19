import type { Content } from '../../model/content.ts';
import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { readReply } from '../messages/reply.ts';
import { readRequest } from '../messages/request.ts';
import { readUsage } from '../messages/usage.ts';
import { asObject, asText } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

const TYPE = 'mastra.span.type';

/** Other types follow the GenAI conventions. A step is one model call, and a generation is a whole tool loop. */
const KINDS = kindTable({
  flow: ['workflow_run'],
  agent: ['agent_run'],
  tool: ['tool_call', 'mcp_tool_call'],
  model: ['model_step'],
  embedding: ['rag_embedding'],
  guardrail: ['processor_run'],
  evaluator: ['scorer_run'],
  other: ['model_chunk', 'generic'],
});

/** Mastra's OpenTelemetry exporter. */
export const mastra: Dialect = {
  matches: (span) => span.has(TYPE),
  captureHint: "Leave hideInput and hideOutput off in Mastra's tracing options.",
  kind: (span) => KINDS.get(span.get(TYPE)),
  name: (span) =>
    span.text('gen_ai.tool.name') ?? /^(?:workflow_step |workflow\.|agent\.)(.+)/.exec(span.span.name)?.[1],
  input: (span) => own(span, 'input'),
  output(span) {
    const output = own(span, 'output');
    return span.get(TYPE) === 'agent_run' && isObject(output) ? (output.object ?? output.text ?? output) : output;
  },
  request(span) {
    const input = own(span, 'input');
    const request = readRequest(asObject(input).body ?? input);
    return request && { ...request, messages: request.messages.map(withoutToolNotes) };
  },
  reply(span) {
    const output = own(span, 'output');
    return isObject(output) ? readReply({ ...output, role: 'model' }) : undefined;
  },
  usage: (span) => (span.get(TYPE) === 'model_step' ? readUsage(metadata(span, 'body').usage) : undefined),
  model: (span) => (span.get(TYPE) === 'model_step' ? asText(metadata(span, 'modelMetadata').modelId) : undefined),
  tags: (span) => ({
    userId: span.get('mastra.metadata.resourceId'),
    metadata: span.text(TYPE)?.endsWith('_run')
      ? span.under('mastra.metadata.').filter(([key]) => key !== 'runId')
      : undefined,
  }),
};

/** Before version 1, these attributes and the metadata had no prefix. */
function own(span: RecordedSpan, side: 'input' | 'output'): Json | undefined {
  return span.value(`mastra.${span.text(TYPE)}.${side}`) ?? span.value(side);
}

function metadata(span: RecordedSpan, key: string): JsonObject {
  return asObject(span.value(`mastra.metadata.${key}`) ?? span.value(key));
}

const TOOL_NOTE = /\[tool(?:-result)?: [^\]]{1,200}\]/g;

/** A step's input has a note, such as `[tool: search]` or `[MaxDepth]`, in place of each earlier call and result. */
function withoutToolNotes(message: Content): Content {
  const parts = message.parts.flatMap((part) => {
    if ('function_call' in part && part.function_call.name === '[MaxDepth]') return [];
    const said = 'function_response' in part ? part.function_response.response : 'text' in part && part.text;
    if (typeof said !== 'string' || !said.includes('[tool') || ('text' in part && message.role !== 'model'))
      return [part];
    const text = said.replace(TOOL_NOTE, '');
    return text === '' ? [] : ['text' in part ? { text } : part];
  });
  return { role: message.role, parts };
}
