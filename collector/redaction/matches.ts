import { findSensitive, withoutOverlaps } from '../../model/sensitive-data.ts';
import type { RedactionRules } from './settings.ts';

type Stretch = { start: number; end: number };
export type Match = Stretch & { kind: string };

// JSON's, however often it was escaped again, and a URL's.
const ESCAPES = /(?<!\\)\\+(?:u([\da-f]{4})|([nrt/]))|%([0-7][\da-f])/gi;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t', '/': '/' };

const PLACEHOLDER_OR_BASE64 = /\[REDACTED:[\w-]{1,40}\]|(?<![\w+/-])[\w+/-]{40}[\w+/-]*/g;
/** PNG, JPEG, GIF, WebP or WAV, and PDF. */
const MEDIA_START = /^(?:iVBORw0KGgo|[/_]9j[/_]|R0lGOD|UklGR|JVBERi)/;

/** Finds what the presets and patterns match in plain text, in order and without overlaps. */
export function matcher({ presets, patterns }: RedactionRules): (text: string) => Match[] {
  const named = Object.entries(patterns);
  const findAll = (text: string): Match[] => {
    const matches: Match[] = findSensitive(text, presets);
    for (const [kind, pattern] of named) {
      if (text.search(pattern) < 0) continue;
      for (const { 0: match, index: start } of text.matchAll(pattern)) {
        if (match) matches.push({ kind, start, end: start + match.length });
      }
    }
    return matches;
  };
  return (text) => {
    const matches = findAll(text).concat(findEscaped(text, findAll));
    return matches.length === 0 ? matches : outside(untouchable(text), withoutOverlaps(matches));
  };
}

/** Searches the text as it reads with its escapes undone, and gives the places in the text as it is. */
function findEscaped(text: string, find: (text: string) => Match[]): Match[] {
  if (!text.includes('\\') && !text.includes('%')) return [];
  const shifts: { from: number; by: number }[] = [];
  let removed = 0;
  const plain = text.replace(ESCAPES, (sequence, unicode, letter, percent, at) => {
    removed += sequence.length - 1;
    shifts.push({ from: at + sequence.length - removed, by: removed });
    return letter ? (ESCAPED[letter] ?? letter) : String.fromCharCode(Number.parseInt(unicode ?? percent, 16));
  });
  if (shifts.length === 0) return [];
  let next = 0;
  const original = (position: number): number => {
    while ((shifts[next]?.from ?? Infinity) <= position) next++;
    return position + (shifts[next - 1]?.by ?? 0);
  };
  return withoutOverlaps(find(plain)).map(({ kind, start, end }) => ({
    kind,
    start: original(start),
    end: original(end),
  }));
}

/** Placeholders, and inline media, whose base64 sooner or later spells out anything. */
function untouchable(text: string): Stretch[] {
  const stretches: Stretch[] = [];
  for (const { 0: run, index: start } of text.matchAll(PLACEHOLDER_OR_BASE64)) {
    const head = run.slice(0, 500);
    const isLongAndRandom = run.length >= 1000 && [/[a-z]/, /[A-Z]/, /\d/].every((sort) => sort.test(head));
    if (run.startsWith('[') || text.endsWith(';base64,', start) || MEDIA_START.test(run) || isLongAndRandom) {
      stretches.push({ start, end: start + run.length });
    }
  }
  return stretches;
}

function outside(stretches: Stretch[], matches: Match[]): Match[] {
  let next = 0;
  return matches.filter(({ start, end }) => {
    while ((stretches[next]?.end ?? Infinity) < end) next++;
    return start < (stretches[next]?.start ?? Infinity);
  });
}
