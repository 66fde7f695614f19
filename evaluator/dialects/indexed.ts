import type { Json } from '../../model/json.ts';
import type { Attributes, Span } from '../../model/span.ts';
import type { RecordedRequest } from './dialect.ts';

export type IndexedItem = { index: number; fields: Map<string, Json> };

/** Regroups keys of the form `<prefix><index>.<field>`, in numeric order. Indexes may have gaps and be of any size. */
export function indexed(attributes: Attributes, prefix: string): IndexedItem[] {
  const items: IndexedItem[] = [];
  const byIndex = new Map<number, IndexedItem>();
  for (const key of attributes.keys()) {
    if (!key.startsWith(prefix)) continue;
    const dot = key.indexOf('.', prefix.length);
    const index = dot > prefix.length ? Number(key.slice(prefix.length, dot)) : Number.NaN;
    if (!(index >= 0)) continue;
    let item = byIndex.get(index);
    if (!item) {
      item = { index, fields: new Map() };
      byIndex.set(index, item);
      items.push(item);
    }
    item.fields.set(key.slice(dot + 1), attributes.get(key) ?? null);
  }
  return items.sort((a, b) => a.index - b.index);
}

/**
 * Which indexed messages a full span lost. Python's SDK evicts the oldest attributes. The others refuse new ones,
 * and so lose the reply as well.
 */
export function lostMessages(span: Span, messages: IndexedItem[], replyPrefix: string): RecordedRequest['lost'] {
  const [first] = messages;
  if (span.droppedAttributes === 0 || !first) return undefined;
  if (first.index > 0 || !(first.fields.has('role') || first.fields.has('message.role'))) return 'oldest';
  return indexed(span.attributes, replyPrefix).length === 0 ? 'newest' : undefined;
}
