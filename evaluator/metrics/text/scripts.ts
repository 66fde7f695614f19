/** Scripts in which a character is a syllable or a word, and no spaces are written. For use in a character class. */
export const IDEOGRAPHIC = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー`;

/** Alphabets that are written without spaces between words. For use in a character class. */
export const UNSPACED_ALPHABETS = String.raw`\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}`;

/**
 * `text.charCodeAt(index)` for hot loops. V8 has many kinds of string, and once a loop has met several, it looks the
 * method up again for every character.
 */
export function codeAt(text: string, index: number): number {
  return String.prototype.charCodeAt.call(text, index);
}
