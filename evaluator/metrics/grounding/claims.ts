import { wordKeys } from './word-keys.ts';

export type Claim = { text: string; words: number[] };

// A full stop after one letter or digit is an initial or the number of a list item.
const SENTENCE_END = /(?<=[^\s.]{2}\.|[!?؟।])\s+|(?<=[。！？])|\n/;
const NOT_SAID = /^[\s#*>-]{0,9}\d{1,3}[.)](?=\s)|\[\^?\d[\d, ]{0,20}\]|【[^【】]{0,40}】/g;
const QUESTION = /[?？؟]\s*$/;
const LONGEST_COURTESY = 120;
const COURTESY = new RegExp(
  [
    String.raw`^\P{L}{0,4}(?:hello|hi|hey|good (?:morning|afternoon|evening)|thanks?|you.re welcome|hola|gracias|de nada`,
    String.raw`bonjour|merci|hallo|guten tag|danke|ciao|grazie|olá|obrigad.|привет|здравствуйте|спасибо)(?!\p{L})(?:.{0,30}|[^,:;]*)$`,
    '^(?:[你您]好|谢谢|不客气|こんにちは|ありがとう|안녕하세요|감사합니다).{0,12}$',
    String.raw`\b(?:let me know|feel free|(?:happy|glad|here) to (?:help|assist)|hope (?:this|that) helps|have a \w+ day)\b`,
    String.raw`\bI(?:.m| am)? (?:do|could|can|was)(?:n?.t| ?not) (?:know|find|have|see|answer|help|able)\b`,
    String.raw`\bI(?:.m| am| was) (?:not sure|not able|unable)\b`,
  ].join('|'),
  'iu',
);

/** The sentences that state something: not questions, greetings, offers of help or admissions of not knowing. */
export function claimsIn(response: string): Claim[] {
  const claims: Claim[] = [];
  for (const sentence of response.split(SENTENCE_END)) {
    const text = sentence.replace(NOT_SAID, ' ').trim();
    const words = wordKeys(text);
    if (words.length === 0 || QUESTION.test(text.slice(-2))) continue;
    if (text.length > LONGEST_COURTESY || !COURTESY.test(text) || /\d/.test(text)) claims.push({ text, words });
  }
  return claims;
}
