import { type RawBuilder, sql } from 'kysely';
import { IdTable, mix } from '../../model/id-table.ts';

// Words are found here and not by Postgres, whose parser is slower, depends on the locale, and sees a whole Chinese
// sentence as one word.

/** Postgres limits a tsvector to 1 MB. Words past this much of distinct words in one trace are not searchable. */
const MAX_INDEXED_BYTES = 900_000;
/** What a tsvector adds to each word. */
const ENTRY_BYTES = 4;
const MAX_WORD_BYTES = 64;

const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+/gu;
const IN_RUN = /[a-z0-9\u0080-\uffff]/;
/** A whole run of those characters that is not plain ASCII. */
const UNICODE_RUN = /(?<![a-z0-9])[a-z0-9]*[\u0080-\uffff][a-z0-9\u0080-\uffff]*/g;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}])\p{M}+/gu;
const NON_ASCII = /[\u0080-\uffff]/;
const SPACE = 0x20;
const IN_WORD = Uint8Array.from({ length: 256 }, (_, byte) => Number(IN_RUN.test(String.fromCharCode(byte))));

const seen = new IdTable();

/**
 * The distinct words of a text, without case or accents, with a space between each two. A script that has no spaces
 * gives each pair of characters.
 */
export function searchWords(text: string): string {
  const lower = text.toLowerCase();
  const split = (run: string): string => [...unicodeWords(run)].join(' ');
  return distinctWords(Buffer.from(`${NON_ASCII.test(lower) ? lower.replace(UNICODE_RUN, split) : lower} `));
}

/** Moves each new word of UTF-8 text to its front. A string for each word would take five times as long. */
function distinctWords(bytes: Buffer): string {
  seen.clear(bytes.length >> 3);
  let kept = 0;
  for (let start = 0, end = 0; start < bytes.length; start = ++end) {
    while (IN_WORD[bytes[end] as number]) end++;
    let cut = Math.min(end, start + MAX_WORD_BYTES);
    while ((bytes[cut] as number) >> 6 === 0b10) cut--;
    let first = 0;
    let second = 0;
    for (let at = start; at < cut; at++) {
      const byte = bytes[at] as number;
      bytes[kept + at - start] = byte;
      first = mix(first, byte);
      second = Math.imul(second ^ byte, 0x01000193);
    }
    const known = seen.size;
    if (cut === start || seen.add(first, second) < known) continue;
    kept += cut - start;
    bytes[kept++] = SPACE;
    if (kept + seen.size * ENTRY_BYTES > MAX_INDEXED_BYTES) break;
  }
  return bytes.toString('utf8', 0, Math.max(0, kept - 1));
}

function* unicodeWords(run: string): Generator<string> {
  const plain = run.normalize('NFKD').replace(ACCENTS, '').normalize('NFC').toLowerCase().replaceAll('ς', 'σ');
  yield* plain.replace(UNSPACED, ' ').match(WORD) ?? [];
  for (const unspaced of plain.match(UNSPACED) ?? []) {
    const characters = [...unspaced];
    for (const [i, character] of characters.entries()) yield character + (characters[i + 1] ?? '');
  }
}

/** Holds for a row of `trace_texts` in which each word of `search` starts a word. */
export function matchesSearch(search: string): RawBuilder<boolean> {
  const words = searchWords(search);
  if (!words) return sql`false`;
  return sql`words @@ ${words
    .split(' ')
    .map((word) => `'${word}':*`)
    .join(' & ')}::tsquery`;
}
