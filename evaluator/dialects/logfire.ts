import { readReply } from '../messages/reply.ts';
import { requestOf } from '../messages/request.ts';
import { readTools } from '../messages/tools.ts';
import { asObject } from '../messages/values.ts';
import { type Dialect, kindTable } from './dialect.ts';

const ANSWER_KEYS = ['response_data', 'events', 'gen_ai.output.messages', 'gen_ai.usage.input_tokens'];

/** Logfire's instrumentation of model clients. It shares its attributes with Pydantic AI, whose dialect reads them. */
export const logfireClient: Dialect = {
  matches: (span) => span.has('request_data') && span.span.scope.name.startsWith('logfire.'),
  // A stream is a span that ends before the first chunk, and then a second one that holds the whole call.
  kind: (span) => (span.span.status === 'error' || ANSWER_KEYS.some((key) => span.has(key)) ? undefined : 'other'),
  // The span's name is a template that was never filled in.
  name: (span) => span.text('gen_ai.request.model'),
};

/** By the first word of the span's name. */
const KINDS = kindTable({ flow: ['OpenAI'], agent: ['Agent'], tool: ['Function:'], guardrail: ['Guardrail'] });

/** Logfire's instrumentation of the OpenAI Agents SDK. */
export const logfireAgents: Dialect = {
  matches: ({ span }) => span.scope.name === 'logfire.openai_agents',
  kind: ({ span }) => KINDS.get(span.name.split(' ', 1)[0]),
  name: (span) => span.text('name'),
  input: (span) => span.value('input'),
  output: (span) => span.value('output'),
  request: (span) => requestOf(span.value('raw_input'), asObject(span.value('response')).instructions),
  reply: (span) => readReply(span.value('response')),
  tools: (span) => (span.has('response') ? readTools(asObject(span.value('response')).tools) : undefined),
  tags: (span) => ({ sessionId: span.get('group_id') }),
};
