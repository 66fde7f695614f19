import type { Json } from '../../model/json.ts';
import { readResult } from '../messages/parts.ts';
import { withSystem } from '../messages/request.ts';
import { structured } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';
import { genAiRequest } from './gen-ai.ts';
import { eventsOf } from './gen-ai-events.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** What Strands Agents does differently from the GenAI conventions. */
export const strands: Dialect = {
  matches: (span) => (span.get('gen_ai.system') ?? span.get('gen_ai.provider.name')) === 'strands-agents',
  // A tool's arguments and result are sent as if they were messages.
  input: (span) => toolEvent(span, 'gen_ai.tool.message', 'content'),
  output(span) {
    const content = span.value('gen_ai.tool.call.result') ?? toolEvent(span, 'gen_ai.choice', 'message');
    return content === undefined ? undefined : readResult({ content }).response;
  },
  request(span) {
    const system = span.get('system_prompt');
    return system ? { messages: withSystem(system, genAiRequest(span)?.messages ?? []) } : undefined;
  },
};

function toolEvent(span: RecordedSpan, name: string, field: string): Json | undefined {
  if (!span.has('gen_ai.tool.name')) return undefined;
  return structured(eventsOf(span).find((event) => event.name === name)?.fields[field]);
}
