import { type Json, jsonText } from '../../model/json.ts';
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
  output: toolResult,
  error(span) {
    const failed = (span.get('gen_ai.tool.status') ?? span.get('tool.status')) === 'error';
    return failed && span.span.status !== 'error'
      ? jsonText(toolResult(span) ?? `${span.span.name} failed`)
      : undefined;
  },
  request(span) {
    const system = span.get('system_prompt');
    return system ? { messages: withSystem(system, genAiRequest(span)?.messages ?? []) } : undefined;
  },
};

function toolResult(span: RecordedSpan): Json | undefined {
  const content = span.value('gen_ai.tool.call.result') ?? toolEvent(span, 'gen_ai.choice', 'message');
  return content === undefined ? undefined : readResult({ content }).response;
}

function toolEvent(span: RecordedSpan, name: string, field: string): Json | undefined {
  if (!span.has('gen_ai.tool.name')) return undefined;
  return structured(eventsOf(span).find((event) => event.name === name)?.fields[field]);
}
