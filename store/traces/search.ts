import { type RawBuilder, sql } from 'kysely';
import { hasCitus } from '../connection/citus.ts';
import type { Sql } from '../schema.ts';

// Words are found here and not by Postgres, whose parser is slower, depends on the locale, and sees a whole Chinese
// sentence as one word.

/** Postgres limits a tsvector to 1 MB. Words past this much of distinct words in one trace are not searchable. */
const MAX_INDEXED_BYTES = 900_000;
const MAX_WORD_LENGTH = 40;

const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+/gu;
const RUN = /[a-z0-9\u0080-\uffff]+/g;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}])\p{M}+/gu;
const NON_ASCII = /[\u0080-\uffff]/;

/**
 * The distinct words of a text, without case or accents, with a space between each two. A script that has no spaces
 * gives each pair of characters.
 */
export function searchWords(text: string): string {
  const words = new Set<string>();
  let bytes = 0;
  const add = (word: string): void => {
    const before = words.size;
    words.add(word.length > MAX_WORD_LENGTH ? word.slice(0, MAX_WORD_LENGTH).toWellFormed() : word);
    if (words.size > before) bytes += Math.min(word.length, MAX_WORD_LENGTH) * 3 + 5;
  };
  for (const run of text.toLowerCase().match(RUN) ?? []) {
    if (NON_ASCII.test(run)) for (const word of unicodeWords(run)) bytes < MAX_INDEXED_BYTES && add(word);
    else if (bytes < MAX_INDEXED_BYTES) add(run);
  }
  return [...words].join(' ');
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

/**
 * New words wait in a list that every search reads through. Moving them into the index here, many at a time, takes a
 * fraction of the work of doing it in small steps as they are written, and holds up no batch.
 */
export async function indexNewWords(db: Sql): Promise<void> {
  const onShard = `select gin_clean_pending_list(replace('%s', 'trace_texts', 'trace_texts_words_idx')::regclass)`;
  const clean = (await hasCitus(db))
    ? sql`select run_command_on_shards('trace_texts', ${onShard})`
    : sql`select gin_clean_pending_list('trace_texts_words_idx')`;
  await clean.execute(db);
}
