import { isSafeNumber, parse as parseLosslessly } from 'lossless-json';
import { cleanText } from './text.ts';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** Deeper values are refused or left as text, so that code may recurse over any `Json`. */
export const MAX_NESTING = 128;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A string as it is, and anything else as JSON. */
export function jsonText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/**
 * Parses JSON that came from outside. Gives `undefined` if it is not JSON or nests deeper than `MAX_NESTING`.
 * An integer too large for a double becomes its digits as a string, and strings are made safe to store.
 */
export function parseJson(text: string): Json | undefined {
  if (!JSON_START.test(text)) return undefined;
  try {
    const value: Json = JSON.parse(text);
    const flaws = findFlaws(value, 0);
    if (flaws & TOO_DEEP) return undefined;
    const exact = flaws & ROUNDED ? parseKeepingIntegers(text) : value;
    return text.includes('\\u') && UNSAFE_ESCAPE.test(text) ? cleanStrings(exact) : exact;
  } catch {
    return undefined;
  }
}

/** Like `JSON.parse`, but slower, and an integer that a double would round becomes its digits as a string. */
function parseKeepingIntegers(text: string): Json {
  return parseLosslessly(text, null, {
    parseNumber: (digits) => (/^-?\d+$/.test(digits) && !isSafeNumber(digits) ? digits : Number(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Json;
}

// Most text is prose, and a thrown SyntaxError costs far more than this check.
const JSON_START = /^\s*(?:[[{"]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;
const UNSAFE_ESCAPE = /\\u(?:0000|[dD][89a-fA-F])/;
const ROUNDED = 1;
const TOO_DEEP = 2;

function findFlaws(value: Json | undefined, depth: number): number {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? ROUNDED : 0;
  if (typeof value !== 'object' || value === null) return 0;
  if (depth >= MAX_NESTING) return TOO_DEEP;
  let flaws = 0;
  if (Array.isArray(value)) for (const item of value) flaws |= findFlaws(item, depth + 1);
  else for (const key in value) flaws |= findFlaws(value[key], depth + 1);
  return flaws;
}

function cleanStrings(value: Json): Json {
  if (typeof value === 'string') return cleanText(value);
  if (Array.isArray(value)) return value.map(cleanStrings);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [cleanText(key), cleanStrings(item)]));
}
