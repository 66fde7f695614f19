/** Scripts in which a character is a syllable or a word, and no spaces are written. For use in a character class. */
export const IDEOGRAPHIC = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー`;

/** Alphabets that are written without spaces between words. For use in a character class. */
export const UNSPACED_ALPHABETS = String.raw`\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}`;

const reused = new Uint16Array(1 << 15);
const reusedBytes = Buffer.from(reused.buffer);

/**
 * A text's UTF-16 units and then a space, for hot loops, until the next call. V8 has many kinds of string, and
 * `charCodeAt` works out which one it has for every character.
 */
export function codesOf(text: string): Uint16Array {
  const codes = text.length < reused.length ? reused : new Uint16Array(text.length + 1);
  (codes === reused ? reusedBytes : Buffer.from(codes.buffer)).write(text, 'utf16le');
  codes[text.length] = 0x20;
  return codes;
}
