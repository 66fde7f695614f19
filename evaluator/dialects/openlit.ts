import type { Content, Part } from '../../model/content.ts';
import { readMessages } from '../messages/messages.ts';
import { readCall, readParts } from '../messages/parts.ts';
import { unprinted } from '../messages/printed.ts';
import { asList, asObject, structured } from '../messages/values.ts';
import type { Dialect } from './dialect.ts';
import type { RecordedSpan } from './recorded-span.ts';

/** Older versions of OpenLIT, which record a conversation as one text. Newer ones follow the GenAI conventions. */
export const openLit: Dialect = {
  matches: ({ span }) => span.scope.name.startsWith('openlit.'),
  captureHint: 'Leave capture_message_content on in openlit.init.',
  // A failed call has no attributes.
  kind: ({ span }) => (span.attributes.size === 0 && span.name.startsWith('chat ') ? 'model' : undefined),
  request(span) {
    const messages = messagesIn(span.text('gen_ai.prompt') ?? '');
    return messages && { messages };
  },
  reply(span) {
    if (!span.has('gen_ai.tool.args')) return undefined;
    return { content: { role: 'model', parts: [...readParts(span.get('gen_ai.completion')), ...callsOf(span)] } };
  },
};

/** Each message starts a line with its role. */
function messagesIn(transcript: string): Content[] | undefined {
  const [before, ...pieces] = transcript.split(/(?:^|\n)(system|developer|user|assistant|tool): /);
  if (before !== '') return undefined;
  const turns = pieces.flatMap((role, at) => (at % 2 === 0 ? { role, content: pieces[at + 1] ?? '' } : []));
  // In place of a message with no content, the whole list is printed.
  const whole = unprinted(turns.findLast(({ content }) => content.startsWith("[{'"))?.content);
  return readMessages(asObject(asList(whole)[0]).content === turns[0]?.content ? whole : turns);
}

/** The names, ids and arguments of parallel calls are each joined with commas. */
function callsOf(span: RecordedSpan): Part[] {
  const ids = span.text('gen_ai.tool.call.id')?.split(', ') ?? [];
  const args = asList(structured(`[${span.text('gen_ai.tool.args')}]`));
  const names = span.text('gen_ai.tool.name')?.split(', ') ?? [];
  return names.map((name, at) => ({ function_call: readCall({ name, id: ids[at] ?? null, args: args[at] ?? null }) }));
}
