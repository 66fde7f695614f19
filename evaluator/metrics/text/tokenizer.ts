import { type IdTable, mix } from '../../../model/id-table.ts';
import { codesOf, IDEOGRAPHIC, UNSPACED_ALPHABETS } from './scripts.ts';

export type TokenRules = {
  /** Characters between tokens. */
  gap: RegExp;
  /** Characters that are each a token. Those of scripts without spaces always are. */
  alone?: RegExp;
  /** Characters that are a token of their own, or part of a word, as `standsAlone` says. */
  depends?: { on: RegExp; standsAlone(text: string, index: number): boolean };
};

const [GAP, IN_WORD, ALONE, MARK, DEPENDS] = [1, 2, 3, 4, 5];
const UNSPACED = new RegExp(`[${IDEOGRAPHIC}${UNSPACED_ALPHABETS}]`, 'u');

/** Makes a function that gives the id of each token of a text. A token is known by a 64-bit hash, not a string. */
export function tokenizer(rules: TokenRules): (text: string, vocabulary: IdTable) => number[] {
  const kinds = new Uint8Array(0x110000);
  const classify = (code: number): number => {
    kinds[code] = kindOf(String.fromCodePoint(code), rules);
    return kinds[code];
  };
  return (text, vocabulary) => {
    const ids: number[] = [];
    const codes = codesOf(text);
    let open = GAP;
    let high = 0;
    let low = 0;
    for (let i = 0, end = text.length; i < end; i++) {
      let code = codes[i] as number;
      // Most characters only go on with a word.
      if (open === IN_WORD && code < 0xd800 && kinds[code] === IN_WORD) {
        high = mix(high, code);
        low = Math.imul(low ^ code, 0x01000193);
        continue;
      }
      if (code >= 0xd800) code = text.codePointAt(i) ?? code;
      let kind = kinds[code] || classify(code);
      if (kind === DEPENDS) kind = rules.depends?.standsAlone(text, i) ? ALONE : IN_WORD;
      if (code > 0xffff) i++;
      if (kind !== MARK && (kind !== IN_WORD || open !== IN_WORD)) {
        if (open !== GAP) ids.push(vocabulary.add(high, low));
        high = low = 1;
        open = kind;
      }
      high = mix(high, code);
      low = Math.imul(low ^ code, 0x01000193);
    }
    if (open !== GAP) ids.push(vocabulary.add(high, low));
    return ids;
  };
}

function kindOf(character: string, { gap, alone, depends }: TokenRules): number {
  if (/\p{M}/u.test(character)) return MARK;
  if (gap.test(character)) return GAP;
  if (depends?.on.test(character)) return DEPENDS;
  return alone?.test(character) || UNSPACED.test(character) ? ALONE : IN_WORD;
}
