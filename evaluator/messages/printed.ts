import { type Json, parseJson } from '../../model/json.ts';

const START = /^(?:[A-Z]\w{2,60}\(\s*\w+=|[[{]{1,2}')/;
/** An opening quote, an enum member or opaque object in angle brackets, a name with `(` or `=`, a number, or a sign. */
const TOKEN = /\s*(?:(["'])|(<[^<>]{0,300}>)|([A-Za-z_][\w.]*)([(=]?)|(-?\d[\d.e+-]*)|([[\]{}(),:]))/y;
const WORDS = new Map([
  ['True', 'true'],
  ['False', 'false'],
]);
const ESCAPES = new Map([
  ['n', '\n'],
  ['r', '\r'],
  ['t', '\t'],
]);

/**
 * Reads a value as Python prints it, which instrumentations fall back to for objects that are not JSON. An instance
 * gives its fields, a tuple a list, and an enum member its value. Any other value comes back as it is.
 */
export function unprinted<T extends Json | undefined>(value: T): Json | T {
  if (typeof value !== 'string' || !START.test(value)) return value;
  return parseJson(asJsonText(value) ?? '') ?? value;
}

function asJsonText(text: string): string | undefined {
  const json: string[] = [];
  const closers: string[] = [];
  const open = (brackets: '[]' | '{}'): void => {
    json.push(brackets.charAt(0));
    closers.push(brackets.charAt(1));
  };
  for (let at = 0; at < text.length; ) {
    TOKEN.lastIndex = at;
    const match = TOKEN.exec(text);
    if (!match) return undefined;
    at = TOKEN.lastIndex;
    const [, quote, opaque, name, after, number, sign] = match;
    if (quote) {
      const start = at;
      while (at < text.length && text[at] !== quote) at += text[at] === '\\' ? 2 : 1;
      json.push(JSON.stringify(unescaped(text.slice(start, at++))));
    } else if (opaque) json.push(JSON.stringify(/: '([^']*)'>$/.exec(opaque)?.[1] ?? null));
    else if (name && after === '=') json.push(`"${name.replace(/^_/, '')}":`);
    else if (name && after === '') json.push(WORDS.get(name) ?? 'null');
    // A call with positional arguments, such as a date, is kept as a list.
    else if (name) open(/^\s*\w+=/.test(text.slice(at, at + 80)) ? '{}' : '[]');
    else if (sign === '{') open('{}');
    else if (sign === '[' || sign === '(') open('[]');
    else if (number || sign === ',' || sign === ':') json.push(number ?? sign ?? '');
    else {
      if (json.at(-1) === ',') json.pop();
      json.push(closers.pop() ?? ')');
    }
  }
  return json.join(' ');
}

function unescaped(literal: string): string {
  return literal.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|.)/gs, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES.get(code) ?? code),
  );
}
