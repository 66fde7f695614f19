import type { Json } from '../model/json.ts';
import { messageOf } from '../model/text.ts';
import { Tally } from './limits.ts';
import { MalformedOtlp } from './wire.ts';

/** Far above the nesting that a value may have, so that a span with too deep a value is still rejected alone. */
const MAX_DEPTH = 10_000;
/** Shorter text cannot cost much, whatever it holds. */
const HARMLESS_LENGTH = 2 ** 21;

const decoder = new TextDecoder();

export const bodyText = (body: Uint8Array): string => decoder.decode(body);

/** `JSON.parse` for a request's body. It first refuses text that would take gigabytes to hold as objects. */
export function parseBody(text: string): Json {
  if (text.length > HARMLESS_LENGTH) checkStructure(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new MalformedOtlp(`the body is not JSON: ${messageOf(error)}`);
  }
}

function checkStructure(text: string): void {
  const tally = new Tally();
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = stringEnd(text, at);
    else if (character === ',') tally.value();
    else if (character === '}' || character === ']') depth--;
    else if (character === '{' || character === '[') {
      tally.value();
      if (++depth > MAX_DEPTH) throw new MalformedOtlp(`the body is nested more than ${MAX_DEPTH} deep`);
    }
  }
}

function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}
