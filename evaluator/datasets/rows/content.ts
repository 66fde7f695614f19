import { type Content, contentOf, type Role } from '../../../model/content.ts';
import { UserError } from '../../../model/errors.ts';
import type { IntermediateEvent } from '../../../model/eval-case.ts';
import { isObject, type Json, jsonText } from '../../../model/json.ts';
import { cutText } from '../../../model/text.ts';
import { readMessage, readMessages } from '../../messages/messages.ts';
import { asList, asNumber, asObject, asText } from '../../messages/values.ts';
import { readTurns } from '../../reconstruct/app-values.ts';
import { nested } from '../loose-json.ts';

/** The message that a cell holds: as an object, or as the text that a table makes of Vertex's `Content`. */
export function messageIn(cell: Json, role: Role = 'model'): Content | undefined {
  if (typeof cell === 'string' && !cell.includes('parts')) return undefined;
  const outer = asObject(nested(cell));
  // Vertex wraps a reference or a candidate as `{ response }`.
  const value = isObject(outer.response) && Object.keys(outer).length === 1 ? outer.response : outer;
  if (Array.isArray(value.parts)) return readMessage({ role, parts: value.parts });
  return value.role && typeof cell !== 'string' ? readMessage(value) : undefined;
}

/** What a cell says. A number or a truth value becomes text, and any other value that is no message stays data. */
export function contentIn(cell: Json | undefined, role: Role): Content | undefined {
  if (cell === undefined || cell === null) return undefined;
  const message = messageIn(cell, role);
  if (!message) return contentOf(role, typeof cell === 'object' ? cell : String(cell));
  return { role, parts: message.parts.length > 0 ? message.parts : [{ text: '' }] };
}

export function isTurn(item: Json): boolean {
  return isObject(item) && Boolean(item.role || item.parts);
}

export function historyIn(cell: Json | undefined): Content[] {
  const items = listIn(cell, 'conversation_history').map((item) => {
    const { content, role } = asObject(item);
    return isObject(content) && !role ? content : item;
  });
  if (!items.some(isTurn)) return readTurns(items);
  checkTurns(items, 'conversation_history');
  return readMessages(items) ?? [];
}

/** A trace is read as far as it can be, but a turn in a file must not go missing over a misspelt role. */
export function checkTurns(items: Json[], column: string): void {
  const strange = items.find((item) => !asObject(item).type && !readMessage(item));
  if (strange === undefined) return;
  throw new UserError(
    `${column} has a turn whose role is not user, model, assistant, system or tool: ${shown(strange)}`,
  );
}

/** Reads Vertex's events, the ADK's own, or bare messages. An event with no content only changes the agent's state. */
export function eventsIn(cell: Json | undefined): IntermediateEvent[] {
  return listIn(cell, 'intermediate_events').flatMap((item, index) => {
    const event = asObject(item);
    const content = readMessage(event.role || event.parts ? event : event.content);
    const id = asText(event.event_id ?? event.eventId ?? event.id);
    if (!content && !event.content && (id || event.author)) return [];
    if (!content)
      throw new UserError(`intermediate_events needs items like { content: { parts } }, but has ${shown(item)}`);
    const time = timeOf(event.creation_timestamp ?? event.creationTimestamp ?? event.timestamp ?? event.event_time);
    const author = asText(event.author) ?? 'model';
    return [{ event_id: id ?? `event-${index + 1}`, author, ...(time && { creation_timestamp: time }), content }];
  });
}

function listIn(cell: Json | undefined, column: string): Json[] {
  const value = nested(cell);
  if (typeof value === 'string' && /^\s*\[\s*\{/.test(value)) {
    throw new UserError(`${column} is not a complete list in JSON or Python: ${shown(value)}`);
  }
  return value === '' ? [] : asList(value);
}

function timeOf(value: Json | undefined): string | undefined {
  const epoch = asNumber(value);
  if (epoch === undefined) return asText(value);
  // Python counts seconds and JavaScript milliseconds.
  return new Date(epoch < 1e11 ? epoch * 1000 : epoch).toJSON() ?? undefined;
}

export function shown(value: Json): string {
  return cutText(jsonText(value), 100);
}
