import { textOf } from '../../../model/content.ts';
import { IdTable } from '../../../model/id-table.ts';
import type { Metric } from '../../../model/metric.ts';
import { subsequenceLength, unionSubsequenceLength } from './common-subsequence.ts';
import { sharedNGrams } from './n-grams.ts';
import { porterStem } from './porter-stem.ts';
import { tokenizer } from './tokenizer.ts';

export type RougeOptions = {
  /** The length of the runs of words to compare, `l` for the longest common subsequence, or `l_sum` for it by line. */
  type: 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 'l' | 'l_sum';
  /** Reduce English words to their Porter stems first. */
  stem?: boolean;
  /** Default: `rouge_<type>`, or `rouge_<type>_stemmed`. */
  name?: string;
  passMark?: number;
};

const reusedTable = new IdTable();
const tokensOf = tokenizer({ gap: /[^\p{L}\p{N}]/u });

/** The F1 score of Google's rouge-score, with the letters of every script: `rouge({ type: 'l', stem: true })`. */
export function rouge({ type, stem = false, name, passMark }: RougeOptions): Metric {
  if (!/^(?:[1-9]|l|l_sum)$/.test(String(type))) throw new Error("rouge: type must be 1 to 9, 'l' or 'l_sum'.");
  const units = { l: 'the longest common subsequence', l_sum: 'the longest common subsequences of lines', 1: 'words' };
  return {
    name: name ?? `rouge_${type}${stem ? '_stemmed' : ''}`,
    description: `ROUGE: F1 against the reference, over ${units[type as keyof typeof units] ?? `runs of ${type} words`}.`,
    version: name === undefined ? 1 : `1-${type}${stem ? '-stemmed' : ''}`,
    requires: ['response', 'reference'],
    range: [0, 1],
    passMark,
    score: ({ response, reference }) => f1(prepare(textOf(response), stem), prepare(textOf(reference), stem), type),
  };
}

function f1(responseText: string, referenceText: string, type: RougeOptions['type']): number {
  const vocabulary = reusedTable.clear(responseText.length >> 2);
  if (type === 'l_sum') {
    const [response, reference] = [linesOf(responseText, vocabulary), linesOf(referenceText, vocabulary)];
    const total = response.concat(reference).reduce((sum, line) => sum + line.length, 0);
    return (2 * unionSubsequenceLength(reference, response, vocabulary.size)) / (total || 1);
  }
  const response = tokensOf(responseText, vocabulary);
  const reference = tokensOf(referenceText, vocabulary);
  const total = response.length + reference.length;
  if (type === 'l') return (2 * subsequenceLength(reference, response, vocabulary.size)) / (total || 1);
  const shared = sharedNGrams(response, reference, vocabulary.size, Number(type)).at(-1);
  return shared ? (2 * shared) / (total - 2 * (type - 1)) : 0;
}

function linesOf(text: string, vocabulary: IdTable): number[][] {
  return text
    .split('\n')
    .map((line) => tokensOf(line, vocabulary))
    .filter((line) => line.length > 0);
}

function prepare(text: string, stem: boolean): string {
  const lower = (/[\u0300-\uffff]/.test(text) ? text.normalize() : text).toLowerCase();
  return stem ? lower.replace(/[\p{L}\p{M}\p{N}]{4,}/gu, stemIfEnglish) : lower;
}

const stems = new Map<string, string>();

function stemIfEnglish(word: string): string {
  let stem = stems.get(word);
  if (stem === undefined) {
    if (!/^[a-z\d]{4,100}$/.test(word)) return word;
    if (stems.size >= 20_000) stems.clear();
    stem = porterStem(word);
    stems.set(word, stem);
  }
  return stem;
}
