import { type Json, parseJson } from '../../model/json.ts';

const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'/.source;
const IGNORED = /\s+|\/\/.*|\/\*[\s\S]*?\*\/|,\s*dtype=[^)]{1,40}(?=\))/.source;
const TOKEN = new RegExp(String.raw`(${IGNORED})|(${STRING})|([\w.+-]+)(\()?|([[\]{}(),:])`, 'y');
const ESCAPE = /\\(?:x([\da-fA-F]{2})|U([\da-fA-F]{8})|(.))|["\t]/g;

const WORDS = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ...['None', 'NaN', 'nan', 'inf', '-inf', 'Infinity', '-Infinity'].map((word) => [word, 'null'] as const),
]);

/**
 * Parses JSON as people and Python write it: with comments, trailing commas or NaN, or as the literals that pandas
 * puts in a cell, NumPy's arrays included. Gives `undefined` if the text is none of these.
 */
export function parseLoosely(text: string): Json | undefined {
  const strict = parseJson(text);
  if (strict !== undefined) return strict;
  try {
    const json = rewrite(text);
    return json === undefined ? undefined : parseJson(json);
  } catch {
    // An escape past the last code point, or a string too long to match.
    return undefined;
  }
}

/** The list or object that a cell spells out. Any other value comes back as it is. */
export function nested<T extends Json | undefined>(cell: T): Json | T {
  return typeof cell === 'string' && /^\s*[[{]/.test(cell) ? (parseLoosely(cell) ?? cell) : cell;
}

function rewrite(text: string): string | undefined {
  const out: string[] = [];
  const closers: string[] = [];
  let afterValue = false;
  let spaced = false;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length; ) {
    const match = TOKEN.exec(text);
    if (!match) return undefined;
    const [, ignored, string, word, call, mark] = match;
    if (ignored) {
      spaced = true;
      continue;
    }
    if (mark && ']})'.includes(mark)) {
      if (out.at(-1) === ',') out.pop();
      out.push(mark === ')' ? (closers.pop() ?? mark) : mark);
    } else if (mark === ',' || mark === ':') out.push(mark);
    else {
      // NumPy prints an array without commas.
      if (afterValue) out.push(spaced ? ',' : '?');
      if (call && !/^(?:array|np\.\w+)$/.test(word ?? '')) return undefined;
      if (call || mark === '(') closers.push(call ? '' : ']');
      if (string) out.push(requote(string));
      else if (mark) out.push(mark === '(' ? '[' : mark);
      else if (word && !call) out.push(WORDS.get(word) ?? word.replace(/(?<=\d)\.$/, ''));
    }
    afterValue = mark ? ']})'.includes(mark) : !call;
    spaced = false;
  }
  return out.join('');
}

function requote(literal: string): string {
  const body = literal.slice(1, -1).replace(ESCAPE, (found, byte?: string, point?: string, letter?: string) => {
    if (letter) return letter === "'" ? letter : found;
    const code = byte ?? point;
    return JSON.stringify(code ? String.fromCodePoint(Number.parseInt(code, 16)) : found).slice(1, -1);
  });
  return `"${body}"`;
}
