import type { Score } from '../model/score.ts';
import type { TraceRow } from './schema.ts';

/** Stored in `score_outcomes`. From `scored` on, a score has a value. */
export const OUTCOMES = { skipped: 0, failed: 1, scored: 2, notPassed: 3, passed: 4 } as const;

export type ScoreColumns = Pick<TraceRow, Extract<keyof TraceRow, `score_${string}`>>;

/** `weight` is how many traces this score stands for: 1 over the probability that it was chosen. */
export type WeightedScore = Score & { weight: number };

export function toScoreColumns(scores: WeightedScore[]): ScoreColumns {
  return {
    score_metrics: scores.map(({ metric }) => metric),
    score_versions: scores.map(({ version }) => version),
    score_outcomes: scores.map(outcomeOf),
    score_values: scores.map((score) => (score.status === 'scored' ? squarable(score.value) : 0)),
    score_weights: scores.map(({ weight }) => weight),
  };
}

/** `remarks` holds each score's explanation or reason, in the same order. */
export function fromScoreColumns(columns: ScoreColumns, remarks: (string | null)[]): Score[] {
  return columns.score_metrics.map((metric, i) => {
    const [outcome, remark] = [columns.score_outcomes[i], remarks[i]];
    const name = { metric, version: columns.score_versions[i] ?? '' };
    if (outcome === OUTCOMES.skipped) return { ...name, status: 'skipped', reason: remark ?? '' };
    if (outcome === OUTCOMES.failed) return { ...name, status: 'failed', reason: remark ?? '' };
    return {
      ...name,
      status: 'scored',
      value: columns.score_values[i] ?? 0,
      ...(outcome !== OUTCOMES.scored && { passed: outcome === OUTCOMES.passed }),
      ...(remark && { explanation: remark }),
    };
  });
}

export function remarkOf(score: Score): string | null {
  return score.status === 'scored' ? (score.explanation ?? null) : score.reason;
}

function outcomeOf(score: Score): number {
  if (score.status !== 'scored') return OUTCOMES[score.status];
  if (score.passed === undefined) return OUTCOMES.scored;
  return score.passed ? OUTCOMES.passed : OUTCOMES.notPassed;
}

/** Postgres raises an error when a product overflows or underflows, and the statistics square every value. */
function squarable(value: number): number {
  return Math.abs(value) < 1e-100 ? 0 : Math.max(-1e100, Math.min(1e100, value));
}
