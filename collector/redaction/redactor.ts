import { asEnclosingKey, type FieldKind, fieldKinds, isTracingId } from './fields.ts';
import { isJson, stringEnd, stringValue, valueEnd } from './json-tokens.ts';
import { type Match, matcher } from './matches.ts';
import { placeholder, type RedactionRules } from './settings.ts';

type Edit = { start: number; end: number; text: string };

/** JSON inside a JSON string, and so on. Real traces have up to four such layers. */
const MAX_LAYERS = 16;

/** Applies the rules to single values. A `path` holds the keys that lead to the value, and is left as it was. */
export class Redactor {
  readonly fieldKind: FieldKind | undefined;
  readonly #find: (text: string) => Match[];

  constructor(rules: RedactionRules) {
    this.fieldKind = fieldKinds(rules);
    this.#find = matcher(rules);
  }

  /** Text that is JSON stays JSON. */
  text(text: string, path: string[] = [], layers = 0): string {
    if (isTracingId(path.at(-1), text)) return text;
    if (!/^\s*[[{"]/.test(text)) return this.#prose(text);
    if (layers >= MAX_LAYERS) return placeholder('too_deep');
    if (isJson(text)) return this.#json(text, path, layers);
    const isCutShort = /^[\s[]*[{[]\s*"/.test(text.slice(0, 200));
    return this.#prose(isCutShort ? this.#json(text, path, layers) : text);
  }

  /** The placeholder for a whole number that is sensitive, such as a card's. */
  number(digits: string): string | undefined {
    const whole = /^-?(\d+)(?:\.0)?$/.exec(digits)?.[1];
    const match = whole && this.#find(whole)[0];
    return match ? placeholder(match.kind) : undefined;
  }

  #json(text: string, path: string[], layers: number): string {
    const edits: Edit[] = [];
    const outerKeys = path.length;
    // For each open bracket, whether it has put a key on the path.
    const keyed: boolean[] = [];
    const tokens = /["{}[\]]|-?\d[\d.eE+-]*/g;
    const colon = /\s*:\s*/y;
    for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
      const { 0: found, index: start } = token;
      if (found === '{' || found === '[') keyed.push(false);
      else if (found === '}' || found === ']') {
        if (keyed.pop()) path.pop();
      } else if (found !== '"') {
        const replaced = this.number(found);
        if (replaced) edits.push({ start, end: tokens.lastIndex, text: `"${replaced}"` });
      } else {
        const end = stringEnd(text, start);
        const value = stringValue(text.slice(start, end));
        const redacted = this.text(value, path, layers + 1);
        if (redacted !== value) edits.push({ start, end, text: JSON.stringify(redacted) });
        tokens.lastIndex = colon.lastIndex = end;
        if (!colon.test(text) || keyed.length === 0) continue;
        if (keyed.pop()) path.pop();
        keyed.push(true);
        path.push(value);
        const kind = this.fieldKind?.(path);
        path[path.length - 1] = asEnclosingKey(value);
        if (!kind) continue;
        tokens.lastIndex = valueEnd(text, colon.lastIndex);
        edits.push({ start: colon.lastIndex, end: tokens.lastIndex, text: `"${placeholder(kind)}"` });
      }
    }
    path.length = outerKeys;
    return edited(text, edits);
  }

  #prose(original: string): string {
    const text = this.fieldKind ? withoutQuotedFields(original, this.fieldKind) : original;
    const edits = this.#find(text).map(({ kind, start, end }) => ({ start, end, text: placeholder(kind) }));
    return edited(text, edits);
  }
}

/** A prompt often quotes JSON, and Python prints its dictionaries much like it. */
function withoutQuotedFields(text: string, fieldKind: FieldKind): string {
  if (!text.includes(':')) return text;
  const edits: Edit[] = [];
  const keys = /(["'])([^"'\n]{1,200})\1\s*:\s*/g;
  for (let found = keys.exec(text); found; found = keys.exec(text)) {
    const [, quote, key = ''] = found;
    const kind = fieldKind([key]);
    if (!kind) continue;
    const start = keys.lastIndex;
    keys.lastIndex = valueEnd(text, start);
    edits.push({ start, end: keys.lastIndex, text: quote + placeholder(kind) + quote });
  }
  return edited(text, edits);
}

function edited(text: string, edits: Edit[]): string {
  let [result, at] = ['', 0];
  for (const edit of edits) {
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return edits.length === 0 ? text : result + text.slice(at);
}
