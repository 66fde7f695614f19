const NUMBER = /\d+(?:[.,]\d+){0,6}/g;
// `1 200` and `1'200`, and `1, 200` or `2. 5` as text extraction leaves them.
const SPACED = /(?<!\d)\d{1,3}(?:(?:(?:, |[ '\u00a0\u202f])\d{3}){1,5}|\. \d{1,3})(?!\d)/g;
const NUMBER_WORDS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');
const NUMBER_WORD = new RegExp(`\\b(?:${NUMBER_WORDS.join('|')})\\b`, 'gi');

/** Gives a function that lists the numbers of a claim which none of the texts has, however they are written there. */
export function numberChecker(texts: string[]): (claim: string) => string[] {
  let known: Set<number> | undefined;
  return (claim) =>
    (claim.match(NUMBER) ?? []).filter((number) => {
      known ??= numbersIn(texts);
      return !readingsOf(number).some((value) => known?.has(value));
    });
}

/** `1,200` is 1200 or 1.2, depending on the language. */
function readingsOf(number: string): number[] {
  const readings = [number.replaceAll(',', ''), number.replaceAll('.', '').replace(',', '.')];
  return readings.map(Number).filter((value) => !Number.isNaN(value));
}

function numbersIn(texts: string[]): Set<number> {
  const known = new Set<number>();
  for (const text of texts) {
    for (const number of new Set(text.match(NUMBER))) {
      for (const part of number.split(/[.,]/)) known.add(Number(part));
      // In JSON, commas also separate the numbers of a list.
      for (const value of [...readingsOf(number), ...number.split(',').map(Number)]) {
        for (const scale of [1, 10, 100]) known.add(Math.round(value * scale) / scale);
        known.add(value);
      }
    }
    for (const number of text.match(SPACED) ?? []) known.add(Number(number.replace(/[^\d.]/g, '')));
    for (const word of text.match(NUMBER_WORD) ?? []) known.add(NUMBER_WORDS.indexOf(word.toLowerCase()));
  }
  return known;
}
