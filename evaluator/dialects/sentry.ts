import { readReply } from '../messages/reply.ts';
import { requestOf } from '../messages/request.ts';
import { asList, asObject } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';

/** The names that Sentry's SDKs gave to content before the GenAI conventions had their own. */
export const sentry: Dialect = {
  matches: (span) =>
    span.has('gen_ai.request.messages') || span.has('gen_ai.response.text') || span.has('gen_ai.tool.input'),
  input: (span) => span.value('gen_ai.tool.input'),
  output: (span) => span.json('gen_ai.tool.output'),
  request: (span) => requestOf(span.value('gen_ai.request.messages'), span.value('gen_ai.system_instructions')),
  reply(span) {
    const text = span.value('gen_ai.response.text');
    const tool_calls = asList(span.value('gen_ai.response.tool_calls'));
    if (span.has('gen_ai.output.messages') || (text === undefined && tool_calls.length === 0)) return undefined;
    // One item for each choice, as text or as a message. Other JSON is the model's own text.
    const [first] = Array.isArray(text) ? text : [];
    if (asObject(first).role) return readReply(first);
    const isChoice = typeof first === 'string' && asList(text).length === 1;
    const content = isChoice ? first : (span.get('gen_ai.response.text') ?? null);
    return readReply({ role: 'assistant', content, tool_calls });
  },
};
