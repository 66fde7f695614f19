import type { Json } from './json.ts';
import type { InputCut, JudgeExchange, ModelFailure } from './judge.ts';

/** What a metric spent on models for one case. `costUsd` is null when a model's price is unknown. */
export type ScoreUsage = { model: string; calls: number; input: number; output: number; costUsd: number | null };

export type Outcome =
  | { status: 'scored'; value: number; passed?: boolean; explanation?: string }
  | { status: 'skipped' | 'failed'; reason: string };

/** A skipped or failed score is never counted as a value. */
export type Score = Outcome & {
  metric: string;
  /** Scores of different versions are never pooled. */
  version: string;
  /** The evidence behind the value, such as claims or rubric verdicts. */
  details?: Json;
  usage?: ScoreUsage;
  /** Why a model failed, when that is why the score did. */
  failure?: ModelFailure;
  /** What the judge saw and said, call by call. */
  exchanges?: JudgeExchange[];
  /** The input that was too long for a model. */
  cuts?: InputCut[];
  /** The rule that asked for it, and the probability with which its trace was chosen, by the app and the rule together. */
  rule?: string;
  probability?: number;
  /** The step that was scored. */
  spanId?: string;
};

/** Feedback stands among a trace's scores under this name, so that filters and statistics treat both alike. */
export function feedbackName(name: string): string {
  return `feedback:${name}`;
}

/** The version of the scores that arrive with a trace, made by something else. */
export const EXTERNAL_VERSION = 'external';
