// Porter's algorithm (1980) with NLTK's departures from it, since published ROUGE scores depend on them.

const IRREGULAR = table(`skies:sky dying:die lying:lie tying:tie news:news innings:inning inning:inning outings:outing
  outing:outing cannings:canning canning:canning howe:howe proceed:proceed exceed:exceed succeed:succeed`);

const DOUBLE_SUFFIXES = table(`ational:ate tional:tion enci:ence anci:ance izer:ize bli:ble alli:al entli:ent eli:e
  ousli:ous ization:ize ation:ate ator:ate alism:al iveness:ive fulness:ful ousness:ous aliti:al iviti:ive biliti:ble
  fulli:ful`);

const SUFFIXES = table('icate:ic ative: alize:al iciti:ic ical:ic ful: ness:');

const ENDINGS = table('al: ance: ence: er: ic: able: ible: ant: ement: ment: ent: ou: ism: ate: iti: ous: ive: ize:');

/** The stem of a lower-case English word of four letters or more. */
export function porterStem(word: string): string {
  const irregular = IRREGULAR.get(word);
  if (irregular) return irregular;
  let stem = withoutTense(withoutPlural(word));
  if (stem.endsWith('y') && stem.length > 2 && shapeOf(stem).at(-2) === 'c') stem = `${stem.slice(0, -1)}i`;
  stem = replaceSuffix(withoutDoubleSuffix(stem), SUFFIXES, 1);
  stem = /[st]ion$/.test(stem) && measure(stem.slice(0, -3)) > 1 ? stem.slice(0, -3) : replaceSuffix(stem, ENDINGS, 2);
  const shorter = stem.slice(0, -1);
  if (stem.endsWith('e') && measure(shorter) > (endsShort(shorter) ? 1 : 0)) stem = shorter;
  return stem.endsWith('ll') && measure(stem.slice(0, -1)) > 1 ? stem.slice(0, -1) : stem;
}

function withoutPlural(word: string): string {
  if (word.endsWith('ies')) return word.slice(0, word.length === 4 ? -1 : -2);
  if (word.endsWith('sses')) return word.slice(0, -2);
  return word.endsWith('s') && !word.endsWith('ss') ? word.slice(0, -1) : word;
}

function withoutTense(word: string): string {
  if (word.endsWith('ied')) return word.slice(0, word.length === 4 ? -1 : -2);
  if (word.endsWith('eed')) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const stem = word.replace(/(?:ed|ing)$/, '');
  if (stem === word || !shapeOf(stem).includes('v')) return word;
  if (/(?:at|bl|iz)$/.test(stem)) return `${stem}e`;
  if (stem.at(-1) === stem.at(-2) && shapeOf(stem).endsWith('c')) return /[lsz]$/.test(stem) ? stem : stem.slice(0, -1);
  return measure(stem) === 1 && endsShort(stem) ? `${stem}e` : stem;
}

function withoutDoubleSuffix(word: string): string {
  if (word.endsWith('logi')) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const isAdverb = word.endsWith('alli') && measure(word.slice(0, -4)) > 0;
  return replaceSuffix(isAdverb ? word.slice(0, -2) : word, DOUBLE_SUFFIXES, 1);
}

/** Only the first suffix that fits is tried. */
function replaceSuffix(word: string, replacements: Map<string, string>, leastMeasure: number): string {
  for (const [suffix, replacement] of replacements) {
    if (!word.endsWith(suffix)) continue;
    const stem = word.slice(0, -suffix.length);
    return measure(stem) >= leastMeasure ? stem + replacement : word;
  }
  return word;
}

/** `c` for each consonant and `v` for each vowel. After a consonant, y is a vowel. */
function shapeOf(word: string): string {
  let [shape, isVowel] = ['', true];
  for (const letter of word) {
    isVowel = 'aeiou'.includes(letter) || (letter === 'y' && !isVowel);
    shape += isVowel ? 'v' : 'c';
  }
  return shape;
}

function measure(stem: string): number {
  return shapeOf(stem).split('vc').length - 1;
}

function endsShort(stem: string): boolean {
  const shape = shapeOf(stem);
  return shape === 'vc' || (shape.endsWith('cvc') && !/[wxy]$/.test(stem));
}

function table(entries: string): Map<string, string> {
  return new Map(entries.split(/\s+/).map((entry) => entry.split(':') as [string, string]));
}
