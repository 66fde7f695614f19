import type { RedactionRules } from './settings.ts';

/** The kind of data that a field holds, if the rules name it. `path` is its key, after the keys that enclose it. */
export type FieldKind = (path: string[]) => string | undefined;

/** A name matches a whole key at any depth, or nested keys joined by dots. Case is ignored, and `*` is any text. */
export function fieldKinds({ attributes }: RedactionRules): FieldKind | undefined {
  const named = Array.isArray(attributes) ? attributes.map((name) => [name, 'attribute']) : Object.entries(attributes);
  const rules = named.map(([name = '', kind]) => ({ pieces: name.toLowerCase().split('*'), kind }));
  if (rules.length === 0) return undefined;
  const mostKeys = Math.max(...named.map(([name = '']) => name.split('.').length));
  return (path) => {
    for (let keys = 1; keys <= Math.min(mostKeys, path.length); keys++) {
      const name = path.slice(-keys).join('.').toLowerCase();
      const rule = rules.find(({ pieces }) => fits(name, pieces));
      if (rule) return rule.kind;
    }
    return undefined;
  };
}

/** A long key would be joined again for each field below it, and no rule can mean it as an enclosing one. */
export function asEnclosingKey(key: string): string {
  return key.length > 200 ? '' : key;
}

/** Trace and span ids join the records together, and their digits can look like anything. */
export function isTracingId(key: string | undefined, value: string): boolean {
  return (
    (value.length === 16 || value.length === 32) &&
    /^[\da-f]+$/.test(value) &&
    /(trace|span|observation|parent)[._]?id$/i.test(key ?? '')
  );
}

function fits(name: string, pieces: string[]): boolean {
  const [first = '', last = ''] = [pieces[0], pieces.at(-1)];
  if (pieces.length === 1) return name === first;
  if (!name.startsWith(first) || !name.endsWith(last)) return false;
  let at = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = name.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return at <= name.length - last.length;
}
