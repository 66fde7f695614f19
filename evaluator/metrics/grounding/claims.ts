import { wordKeys } from './word-keys.ts';

export type Claim = { text: string; words: number[] };

// A full stop after one letter or digit is an initial or the number of a list item.
// It looks back only from a space, which is several times as fast as from every character.
const SENTENCE_END = /\s(?<=(?:[^\s.]{2}\.|[!?؟।])\s)\s*|\n/;
const UNSPACED_END = /[。！？]/g;
const NOT_SAID = /^[\s#*>-]{0,9}\d{1,3}[.)](?=\s)|\[\^?\d[\d, ]{0,20}\]|【[^【】]{0,40}】/g;
const QUESTION = /[?？؟]\s*$/;
const LONGEST_COURTESY = 120;
// A name or a few words may follow, but not a long second clause.
const GREETING = new RegExp(
  `^[¡*_ ]{0,4}(?:${[
    'hello|hi|hey|good (?:morning|afternoon|evening)|thanks?|you.re welcome|hola|gracias|de nada|bonjour|merci',
    'hallo|guten tag|danke|ciao|grazie|olá|obrigad.|привет|здравствуйте|спасибо',
  ].join(
    '|',
  )})(?![a-zа-я])(?:.{0,30}|[^,:;]*)$|^(?:[你您]好|谢谢|不客气|こんにちは|ありがとう|안녕하세요|감사합니다).{0,12}$`,
  'i',
);
const OFFER =
  /\b(?:[Ll]et me know|[Ff]eel free|(?:[Hh]appy|[Gg]lad|here) to (?:help|assist)|[Hh]ope th\w+ helps|[Hh]ave a \w+ day)/;
const NOT_KNOWING =
  /\bI(?: (?:do|could|can|was)(?:n?.t| ?not) (?:know|find|have|see|answer|help|able)|(?:.m| am| was) (?:not sure|not able|unable))\b/;

/** The sentences that state something: not questions, greetings, offers of help or admissions of not knowing. */
export function claimsIn(response: string): Claim[] {
  const claims: Claim[] = [];
  for (const sentence of response.replace(UNSPACED_END, '$&\n').split(SENTENCE_END)) {
    const text = sentence.replace(NOT_SAID, ' ').trim();
    const words = wordKeys(text);
    if (words.length === 0 || QUESTION.test(text.slice(-2))) continue;
    if (!isCourtesy(text)) claims.push({ text, words });
  }
  return claims;
}

function isCourtesy(text: string): boolean {
  if (text.length > LONGEST_COURTESY) return false;
  return (GREETING.test(text) || OFFER.test(text) || NOT_KNOWING.test(text)) && !/\d/.test(text);
}
