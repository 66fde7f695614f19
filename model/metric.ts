import type { CaseField, EvalCase } from './eval-case.ts';
import type { Json } from './json.ts';
import type { Embedder, Judge, ModelNeeds } from './judge.ts';
import type { Outcome, ScoreUsage } from './score.ts';

/** What a metric returns: a value, a pass or fail, either with its evidence, or why there is none. */
export type Verdict =
  | number
  | boolean
  | ((Outcome | { value: number; passed?: boolean; explanation?: string }) & { details?: Json; usage?: ScoreUsage });

/** What the runner lends to a metric for one case. The models work only as far as the metric's `needs` says. */
export type MetricContext = { signal: AbortSignal; judge: Judge; embedder: Embedder };

/**
 * A measure of one case, the same online and offline. Built-in metrics are written just like this:
 *
 *     const concise: Metric = { name: 'concise', requires: ['response'], score: (c) => textOf(c.response).length < 500 };
 */
export type Metric = {
  name: string;
  /** Other names that it answers to. Letter case, `_` and `-` never matter in a name. */
  aliases?: string[];
  description?: string;
  /** Change it when the meaning changes, since scores of different versions are never pooled. Default: `1`. */
  version?: string | number;
  /** A case that lacks one of these is skipped, and `score` is not called. */
  requires?: CaseField[];
  /** The other fields that `score` reads. With neither list, it is taken to read them all. */
  reads?: CaseField[];
  /** A value outside it is a failure. Default: any finite number. */
  range?: [low: number, high: number];
  /** Which values are good; `zero` means the nearer to 0, the better. Default: `higher`. */
  better?: 'higher' | 'lower' | 'zero';
  /** The worst value that still passes. */
  passMark?: number;
  /** The models that it calls, and the most calls to each for a case. Budgets and estimates rely on it. */
  needs?: ModelNeeds;
  /** A throw makes the score `failed`. */
  score(evalCase: EvalCase, context: MetricContext): Verdict | Promise<Verdict>;
};

/** The fields that a metric says it reads. Undefined if it names none, and so may read any. */
export function declaredFields({ requires, reads }: Metric): CaseField[] | undefined {
  return requires || reads ? [...(requires ?? []), ...(reads ?? [])] : undefined;
}
