import { IDEOGRAPHIC } from '../text/scripts.ts';
import { wordKeys } from './word-keys.ts';

/** The start of a text is enough to tell its language. */
const SAMPLE = 300;

const SCRIPTS = 'Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Thai Hangul Georgian Armenian Ethiopic'
  .split(' ')
  .map((name) => new RegExp(`\\p{sc=${name}}`, 'gu'))
  .concat(new RegExp(`[${IDEOGRAPHIC}]`, 'gu'));

/** Frequent words of languages that share a script. Most words that several of them have are left out. */
const MARKERS = {
  English: 'the and of to is are was were for with that this it you your from have has be not can will by at or',
  Spanish: 'el los las del es y por para con una su sus está son que pero puede tiene más hay muy',
  Portuguese: 'os dos das não são um uma para com que pelo pela em ao você tem mais seu sua está',
  French: 'les des est et une pour dans sur avec pas vous que qui sont du au aux ce cette il votre être',
  Italian: 'il gli della delle dei che per con una sono non più anche questo nel nella alla può di',
  German: 'der die das und ist nicht ein eine einen mit für von zu auf sie sind den dem wird ihre bei oder',
  Dutch: 'het een van en niet voor met zijn dat op uw je wordt ook naar kunt bij heeft',
  Swedish: 'och att det som på med inte ett av har till kan din',
  Polish: 'jest się nie w z oraz dla przez od może lub jak',
  Turkish: 'bir ve bu için ile olarak değil çok daha veya olan kadar',
  Indonesian: 'yang dan untuk dengan tidak ini itu dari adalah anda akan dapat',
  Vietnamese: 'của và các không được trong cho một những bạn',
  Russian: 'и что это как или был если только может из к с',
  Ukrainian: 'і що це як або був якщо тільки може із з є',
};

const LANGUAGES_BY_WORD = new Map<number, string[]>();
for (const [language, words] of Object.entries(MARKERS)) {
  for (const key of wordKeys(words)) LANGUAGES_BY_WORD.set(key, [...(LANGUAGES_BY_WORD.get(key) ?? []), language]);
}

/**
 * Whether the response is plainly in another script or language than all of its evidence. `presumed` is the language
 * of evidence that shows none, as data does.
 */
export function inOtherLanguage(response: string, evidence: string[], presumed?: string): boolean {
  const said = response.slice(0, SAMPLE);
  const given = evidence.slice(0, 8).map((text) => text.slice(0, SAMPLE));
  const script = scriptOf(said);
  if (given.every((text) => scriptOf(text) !== script)) return true;
  const language = languageOf(said);
  if (!language) return false;
  const languages = given.flatMap((text) => languageOf(text) ?? presumed ?? []);
  return languages.length > 0 && !languages.includes(language);
}

/** Undefined for Latin. A fifth of the text is enough, since names and code are in Latin letters in any language. */
function scriptOf(text: string): RegExp | string | undefined {
  if (!/[\u0370-\uD7FF]/.test(text)) return undefined;
  const script = SCRIPTS.find((letters) => (text.match(letters)?.length ?? 0) > text.length / 5);
  return script === SCRIPTS.at(-1) && /\p{sc=Hiragana}/u.test(text) ? 'Japanese' : script;
}

function languageOf(text: string): string | undefined {
  const words = wordKeys(text);
  const marking = words.filter((word) => LANGUAGES_BY_WORD.has(word));
  if (marking.length < words.length / 10) return undefined;
  const hits = new Map<string, number[]>();
  for (const word of marking) {
    for (const language of LANGUAGES_BY_WORD.get(word) ?? []) hits.set(language, [...(hits.get(language) ?? []), word]);
  }
  const [language, markers = []] = [...hits].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  return markers.length >= words.length / 10 && new Set(markers).size >= 2 ? language : undefined;
}
