import { IdTable, mix } from '../../../model/id-table.ts';
import { sizeOf } from './word-keys.ts';

/** Two words of a claim belong together if the evidence has them within this many words of each other. */
const NEAR = 6;
/** Shorter words are left out of pairs. */
const CONTENT_SIZE = 4;

/** Each from 0 to 1. `words`: its words occur in the evidence, by length. `phrases`: they occur together there too. */
export type Support = { words: number; phrases: number };

/** The ids of what a claim consists of. */
type Features = { words: number[]; trigrams: number[]; pairs: number[] };

const reusedTable = new IdTable();

/** Looks for the words, trigrams and neighbouring pairs of some claims, in one pass over the evidence. */
export function supportIn(evidence: number[][], claims: number[][]): Support[] {
  const table = reusedTable.clear(3 * claims.reduce((sum, claim) => sum + claim.length, 0));
  const features = claims.map((claim) => featuresOf(claim, table));
  const found: number[] = new Array(table.size).fill(0);
  for (const words of evidence) markFound(words, table, found);
  const shareFound = (ids: number[]): number => ids.reduce((sum, id) => sum + (found[id] ?? 0), 0) / ids.length;
  return features.map(({ words, trigrams, pairs }, index) => {
    let [present, total] = [0, 0];
    claims[index]?.forEach((word, i) => {
      total += sizeOf(word);
      if (found[words[i] ?? 0]) present += sizeOf(word);
    });
    const share = present / total;
    const phrases = ((trigrams.length ? shareFound(trigrams) : share) + (pairs.length ? shareFound(pairs) : share)) / 2;
    return { words: share, phrases };
  });
}

function featuresOf(claim: number[], table: IdTable): Features {
  const features: Features = { words: [], trigrams: [], pairs: [] };
  let previous = 0;
  claim.forEach((word, i) => {
    features.words.push(table.add(word, 0));
    if (i >= 2) features.trigrams.push(table.add(twoBefore(claim, i), word));
    if (sizeOf(word) < CONTENT_SIZE) return;
    if (previous) features.pairs.push(table.add(Math.min(previous, word), Math.max(previous, word)));
    previous = word;
  });
  return features;
}

function markFound(words: number[], table: IdTable, found: number[]): void {
  const mark = (a: number, b: number): number => {
    const id = table.find(a, b);
    if (id < 0) return 0;
    found[id] = 1;
    return 1;
  };
  // Bit n: the word n places back is in some claim.
  let recent = 0;
  for (let i = 0; i < words.length; i++) {
    const word = words[i] ?? 0;
    recent = (recent << 1) | mark(word, 0);
    if ((recent & 7) === 7) mark(twoBefore(words, i), word);
    if (!(recent & 1) || sizeOf(word) < CONTENT_SIZE) continue;
    for (let back = 1; back <= NEAR; back++) {
      const other = (recent >> back) & 1 ? (words[i - back] ?? 0) : 0;
      if (other) mark(Math.min(other, word), Math.max(other, word));
    }
  }
}

function twoBefore(words: number[], index: number): number {
  return mix(mix(0, words[index - 2] ?? 0), words[index - 1] ?? 0);
}
