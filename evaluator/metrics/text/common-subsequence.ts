import { countsOf } from './n-grams.ts';

/** About a second of work: two texts of 100,000 words. */
const MAX_STEPS = 3.2e8;
/** 128 MB: two lines of 32,000 words. */
const MAX_TABLE = 2 ** 25;

/** The length of the longest common subsequence. */
export function subsequenceLength(reference: number[], response: number[], vocabularySize: number): number {
  refuseAbove(MAX_STEPS, blocksOf(reference) * response.length);
  return compare(reference, response, new Array(vocabularySize).fill(0), new Array(response.length));
}

/**
 * How many tokens of the reference's lines lie on their longest common subsequence with some line of the response.
 * No token counts more often than the response has it.
 */
export function unionSubsequenceLength(reference: number[][], response: number[][], vocabularySize: number): number {
  const responseTokens = response.flat();
  const longestResponse = response.reduce((most, line) => Math.max(most, line.length), 0);
  const tableSize = reference.reduce((most, line) => Math.max(most, blocksOf(line)), 0) * longestResponse;
  const stepsOf = (line: number[]): number =>
    (blocksOf(line) + 1) * responseTokens.length + 3 * (line.length + 2) * response.length;
  refuseAbove(MAX_TABLE, tableSize);
  refuseAbove(
    MAX_STEPS,
    reference.reduce((sum, line) => sum + stepsOf(line), 0),
  );

  const table = new Int32Array(tableSize);
  const masks: number[] = new Array(vocabularySize).fill(0);
  const carries: number[] = new Array(longestResponse);
  const unused = countsOf(responseTokens, vocabularySize);
  let hits = 0;
  for (const line of reference) {
    const onPath: boolean[] = new Array(line.length).fill(false);
    for (const other of response) {
      if (compare(line, other, masks, carries, table) > 0) walkBack(line, other, table, onPath);
    }
    line.forEach((id, i) => {
      if (!onPath[i] || !unused[id]) return;
      unused[id]--;
      hits++;
    });
  }
  return hits;
}

/**
 * The bit-parallel form of the usual table (Crochemore and others, 2001), 32 reference tokens at a time. After each
 * response token, a bit is 0 where the subsequence grows by that reference token. `masks` is left as zeros.
 */
function compare(
  reference: number[],
  response: number[],
  masks: number[],
  carries: number[],
  table?: Int32Array,
): number {
  let length = 0;
  for (let start = 0, cell = 0; start < reference.length; start += 32) {
    const end = Math.min(start + 32, reference.length);
    for (let i = start; i < end; i++) masks[reference[i] ?? 0] = (masks[reference[i] ?? 0] ?? 0) | (1 << i);
    let bits = -1;
    for (let j = 0; j < response.length; j++) {
      const matched = bits & (masks[response[j] ?? 0] ?? 0);
      const sum = (bits + matched + (start > 0 ? (carries[j] ?? 0) : 0)) | 0;
      carries[j] = (matched | (bits & ~sum)) >>> 31;
      bits = sum | (bits & ~matched);
      if (table) table[cell++] = bits;
    }
    for (let i = start; i < end; i++) {
      masks[reference[i] ?? 0] = 0;
      length += (~bits >>> i) & 1;
    }
  }
  return length;
}

/** On a tie it steps back in the reference, as rouge-score does. */
function walkBack(reference: number[], response: number[], table: Int32Array, onPath: boolean[]): void {
  for (let i = reference.length - 1, j = response.length - 1; i >= 0 && j >= 0; ) {
    if (reference[i] === response[j]) {
      onPath[i--] = true;
      j--;
    } else if (((table[(i >> 5) * response.length + j] ?? 0) >>> i) & 1) i--;
    else j--;
  }
}

function blocksOf(tokens: number[]): number {
  return Math.ceil(tokens.length / 32);
}

function refuseAbove(limit: number, amount: number): void {
  if (amount > limit) throw new Error('The texts are too long to align. rouge_1 and rouge_2 have no limit.');
}
