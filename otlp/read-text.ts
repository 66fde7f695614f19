import { mix } from '../model/id-table.ts';
import type { Cursor } from './wire.ts';

// Decoding UTF-8 cannot give half a surrogate pair, so of what Postgres refuses only NUL is left.
export function readText(cursor: Cursor): string {
  const text = cursor.text('utf8');
  return text.includes('\0') ? text.replaceAll('\0', '\uFFFD') : text;
}

const SLOT_BITS = 12;
const MAX_NAME_WORDS = 32;
/** For each slot, a name's length in bytes and then those bytes, four to a number. */
const SLOT_SIZE = 1 + MAX_NAME_WORDS;
const recentBytes = new Int32Array(SLOT_SIZE << SLOT_BITS);
const recentNames: string[] = new Array(1 << SLOT_BITS).fill('');
const words = new Int32Array(SLOT_SIZE);

/** For text that most spans repeat. The same string is given each time, so it is decoded and hashed once. */
export function readName(cursor: Cursor): string {
  const { view, pos: field } = cursor;
  const end = cursor.fieldEnd();
  const start = cursor.pos;
  cursor.pos = field;
  if (end - start < 4 || end - start > 4 * MAX_NAME_WORDS) return readText(cursor);
  let hash = end - start;
  let count = 0;
  words[count++] = hash;
  for (let at = start; at < end; at += 4) {
    // The last four bytes overlap those before them.
    const word = view.getInt32(Math.min(at, end - 4), true);
    words[count++] = word;
    hash = mix(hash, word);
  }
  const slot = hash >>> (32 - SLOT_BITS);
  let same = 0;
  while (same < count && recentBytes[slot * SLOT_SIZE + same] === words[same]) same++;
  if (same < count) {
    recentBytes.set(words, slot * SLOT_SIZE);
    recentNames[slot] = readText(cursor);
  }
  cursor.pos = end;
  return recentNames[slot] as string;
}
