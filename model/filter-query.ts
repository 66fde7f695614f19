import type { Filter } from './filter.ts';
import { isObject, type Json, type JsonObject } from './json.ts';

/** A filter as flat query parameters, such as `flow=rag`, `metadata.tenant=acme` and `score.faithfulness.max=0.5`. */
export function filterToQuery(filter: Filter): Record<string, string> {
  const flatten = (path: string, value: unknown): [string, string][] => {
    if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => flatten(`${path}.${key}`, item));
    return value === undefined ? [] : [[path, String(value)]];
  };
  return Object.fromEntries(Object.entries(filter).flatMap(([key, value]) => flatten(key, value)));
}

/** The reverse of `filterToQuery`. The result is still to be checked by `filterSchema`, which names any fault. */
export function queryToFilter(query: Record<string, string>): JsonObject {
  const filter: JsonObject = Object.create(null);
  for (const [name, text] of Object.entries(query)) {
    const path = pathOf(name);
    const last = path.pop() ?? name;
    let parent = filter;
    for (const key of path) {
      const child = parent[key];
      parent = parent[key] = isObject(child) ? child : Object.create(null);
    }
    parent[last] = TYPED.test(name) ? typedValue(text) : text;
  }
  return filter;
}

const TYPED = /^(from$|to$|error$|llm$|production$|duration\.|cost\.|score\.|feedback\.)/;

// Metadata keys and metric names may contain dots.
function pathOf(name: string): string[] {
  const match = /^(score|feedback)\.(.+)\.([^.]+)$/s.exec(name) ?? /^(metadata|duration|cost)\.(.+)$/s.exec(name);
  return match ? match.slice(1) : [name];
}

function typedValue(text: string): Json {
  if (text === 'true' || text === 'false') return text === 'true';
  return text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : text;
}
