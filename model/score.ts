import type { Json } from './json.ts';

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
};
