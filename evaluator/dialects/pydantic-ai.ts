import type { Json } from '../../model/json.ts';
import { readReply } from '../messages/reply.ts';
import { requestOf } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { asList, asObject } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';
import { type GenAiEvent, inputMessagesIn, outputMessagesIn } from './gen-ai-events.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** What Pydantic AI, and Logfire's own instrumentation of model clients, add to the GenAI conventions. */
export const pydanticAi: Dialect = {
  matches: (span) => span.span.scope.name === 'pydantic-ai' || span.has('logfire.msg'),
  captureHint: 'Leave include_content on in InstrumentationSettings.',
  kind(span) {
    if (span.has('gen_ai.operation.name')) return undefined;
    if (span.has('gen_ai.tool.name')) return 'tool';
    return span.has('agent_name') ? 'agent' : span.has('request_data') ? 'model' : undefined;
  },
  name: (span) => span.text('agent_name'),
  input: (span) => span.value('tool_arguments') ?? span.value('request_data') ?? messagesSentTo(span),
  output: (span) => span.value('tool_response') ?? span.value('final_result') ?? span.value('response_data'),
  request: (span) =>
    requestOf(
      inputMessagesIn(listedEvents(span, 'events')) ?? messagesSentTo(span),
      span.value('gen_ai.system_instructions'),
    ),
  reply: (span) => readReply(outputMessagesIn(listedEvents(span, 'events'))),
  tools(span) {
    if (span.has('gen_ai.tool.definitions')) return undefined;
    const tools = asObject(span.value('model_request_parameters')).function_tools;
    return tools ? readTools(tools) : undefined;
  },
};

/** The first format keeps its message events in one attribute. */
function listedEvents(span: RecordedSpan, key: string): GenAiEvent[] {
  return asList(span.value(key))
    .map(asObject)
    .map((fields, at) => ({ name: String(fields['event.name']), timeNs: BigInt(at), fields }));
}

/** An agent records the whole conversation. Its input is the part before its own first reply. */
function messagesSentTo(span: RecordedSpan): Json | undefined {
  const all = span.value('pydantic_ai.all_messages') ?? inputMessagesIn(listedEvents(span, 'all_messages_events'));
  if (!Array.isArray(all)) return undefined;
  const start = Number(span.get('pydantic_ai.new_message_index') ?? Number.NaN);
  if (Number.isNaN(start)) return all;
  const reply = all.findIndex((message, at) => at >= start && asObject(message).role === 'assistant');
  return reply < 0 ? all : all.slice(0, reply);
}
