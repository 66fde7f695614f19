import { readFileSync } from 'node:fs';
import { contentOf } from '../../model/content.ts';
import { type EvalCase, emptyCase } from '../../model/eval-case.ts';
import type { Score } from '../../model/score.ts';

type Row = { article: string; summary_sentences: { sentence: string; responses: { response: string }[] }[] };

type Pair = { metric: number; human: number };
type Labelled = { evalCase: EvalCase; human: number };
export type Agreement = { rows: number; scored: number; spearman: string };

/**
 * Reads a `data/mturk_*.jsonl` file of QAGS (Wang, Cho and Lewis, ACL 2020; github.com/W4ngatang/qags). `human` is the
 * share of a summary's sentences that most of its labellers found supported by the article.
 */
export function readLabelled(path: string): Labelled[] {
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      const { article, summary_sentences: sentences }: Row = JSON.parse(line.trim());
      const votes = sentences.map(({ responses }) => responses.map(({ response }) => response === 'yes'));
      const human = votes.filter((all) => all.filter(Boolean).length > all.length / 2).length / votes.length;
      const response = contentOf('model', sentences.map(({ sentence }) => sentence).join(' '));
      return { evalCase: { ...emptyCase(), response, context: [{ text: article.trim() }] }, human };
    } catch (cause) {
      throw new Error(`Line ${index + 1} of ${path} is not a row with article and summary_sentences.`, { cause });
    }
  });
}

/** Scores the cases and compares those that got a value with their labels. */
export async function agreementOf(
  cases: Labelled[],
  score: (evalCase: EvalCase) => Score | Promise<Score>,
): Promise<Agreement> {
  const results = await Promise.all(cases.map(async ({ evalCase, human }) => ({ human, ...(await score(evalCase)) })));
  const pairs = results.flatMap((result) =>
    result.status === 'scored' ? { metric: result.value, human: result.human } : [],
  );
  return { rows: cases.length, scored: pairs.length, spearman: describeAgreement(pairs) };
}

/** Spearman's correlation with its 95% interval, by Fisher's transformation with Fieller's variance. */
function describeAgreement(pairs: Pair[]): string {
  const [x, y] = [centredRanks(pairs.map(({ metric }) => metric)), centredRanks(pairs.map(({ human }) => human))];
  const correlation = dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y));
  if (pairs.length < 4 || Number.isNaN(correlation)) return 'none: too few scores, or all equal';
  const margin = 1.96 * Math.sqrt(1.06 / (pairs.length - 3));
  const [low, high] = [-margin, margin].map((shift) => Math.tanh(Math.atanh(correlation) + shift).toFixed(2));
  return `${correlation.toFixed(2)} (${low} to ${high})`;
}

/** Ties share the middle of their places. */
function centredRanks(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return values.map((value) => (sorted.indexOf(value) + sorted.lastIndexOf(value) - (values.length - 1)) / 2);
}

function dot(a: number[], b: number[]): number {
  return a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
}
