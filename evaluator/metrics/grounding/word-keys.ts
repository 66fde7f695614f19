import { mix } from '../../../model/id-table.ts';
import { codesOf, IDEOGRAPHIC, UNSPACED_ALPHABETS } from '../text/scripts.ts';

/** Words that agree in this many letters count as one: stemming that needs no language. */
const STEM = 6;
/** What a pair of ideographs weighs, in letters. */
const PAIR_SIZE = 4;

const GAP = 1;
const LETTER = 2;
const ACCENT = 3;
const SYLLABLE = 4;
const UNSPACED = 5;

const IS_SYLLABLE = new RegExp(`[${IDEOGRAPHIC}\\p{sc=Hangul}]`, 'u');
const IS_UNSPACED = new RegExp(`[${UNSPACED_ALPHABETS}]`, 'u');
const BACKSLASH = 0x5c;
const LOWER_N = 0x6e;
const LOWER_S = 0x73;

/** For each UTF-16 unit met so far: its kind, and above that its form without case or accent. */
const characters = new Int32Array(0x10000);

/**
 * An integer for each word, the same whatever its case, accents or ending. No strings are made, since this reads
 * the context of every trace. Where words have no spaces between them, overlapping runs of characters stand in.
 */
export function wordKeys(text: string): number[] {
  const keys: number[] = [];
  const codes = codesOf(text);
  let hash = 0;
  let singular = 0;
  let length = 0;
  let last = 0;
  let beforeLast = 0;
  for (let i = 0, end = text.length; i <= end; i++) {
    const code = codes[i] as number;
    const character = characters[code] || classify(code);
    const kind = character & 7;
    const folded = character >> 3;
    if (kind === LETTER) {
      if (length < STEM) {
        singular = folded === LOWER_S && length >= 3 ? hash : 0;
        hash = mix(hash, folded);
      } else singular = 0;
      length++;
    } else if (kind !== ACCENT) {
      if (length > 0) {
        keys.push(singular ? keyOf(singular, length - 1) : keyOf(hash, Math.min(length, STEM)));
        hash = length = last = 0;
      }
      if (kind === GAP) {
        last = 0;
        // In a tool's JSON, the `n` of a line break is no part of the next word.
        if (code === BACKSLASH && codes[i + 1] === LOWER_N) i++;
      } else {
        if (last) keys.push(keyOf(mix(mix(kind === UNSPACED ? beforeLast : 0, last), folded), PAIR_SIZE));
        beforeLast = last;
        last = folded;
      }
    }
  }
  return keys;
}

/** The word's length, up to its stem. In most languages the short words carry grammar rather than facts. */
export function sizeOf(key: number): number {
  return key & 7;
}

function keyOf(hash: number, size: number): number {
  return (hash & ~7) | size;
}

function classify(code: number): number {
  const character = String.fromCharCode(code);
  let kind = /[\p{L}\p{M}\p{N}]/u.test(character) ? LETTER : GAP;
  if (kind === LETTER && IS_SYLLABLE.test(character)) kind = SYLLABLE;
  else if (kind === LETTER && IS_UNSPACED.test(character)) kind = UNSPACED;
  // From Devanagari on, marks are vowels and belong to the word.
  else if (code < 0x900 && /\p{M}/u.test(character)) kind = ACCENT;
  const folded = kind === LETTER ? character.normalize('NFKD').toLowerCase().charCodeAt(0) : code;
  characters[code] = (folded << 3) | kind;
  return (folded << 3) | kind;
}
