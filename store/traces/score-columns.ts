import type { Score } from '../../model/score.ts';
import type { TraceRow } from '../schema.ts';

/**
 * Stored in `score_outcomes`. Those below 0 are not scores: they say why a rule that matched has given none. From
 * `scored` on, a score has a value.
 */
export const OUTCOMES = {
  /** The budget was spent, so the trace had no chance. */
  overBudget: -4,
  /** It had a chance, and would have been taken had the rate not been lowered to fit the budget. */
  throttled: -3,
  unsampled: -2,
  waiting: -1,
  skipped: 0,
  failed: 1,
  scored: 2,
  notPassed: 3,
  passed: 4,
} as const;

/** A score as filters and statistics see it. `weight` is 1 over the probability that its trace was chosen. */
export type ScoreEntry = { metric: string; version: string; outcome: number; value: number; weight: number };

export type ScoreColumns = Pick<TraceRow, Extract<keyof TraceRow, `score_${string}`>>;

export const SCORE_COLUMNS = [
  'score_metrics',
  'score_versions',
  'score_outcomes',
  'score_values',
  'score_weights',
] as const;

/** Versions that are all this, and weights that are all 1, are stored as empty lists: smaller, and quicker to scan. */
const USUAL_VERSION = '1';

/** A select list on `traces` that gives a row for each score. Read its version and weight as `UNNESTED` does. */
export const UNNEST_SCORES = ['metric', 'given_version', 'outcome', 'x', 'given_weight'].map(
  (name, i) => `unnest(${SCORE_COLUMNS[i]}) as ${name}`,
);
export const UNNESTED = { version: `coalesce(given_version, '${USUAL_VERSION}')`, weight: 'coalesce(given_weight, 1)' };

export function entryOf(score: Score, weight: number): ScoreEntry {
  const { metric, version } = score;
  if (score.status !== 'scored') return { metric, version, outcome: OUTCOMES[score.status], value: 0, weight };
  const verdict = score.passed ? OUTCOMES.passed : OUTCOMES.notPassed;
  const outcome = score.passed === undefined ? OUTCOMES.scored : verdict;
  return { metric, version, outcome, value: squarable(score.value), weight };
}

export function placeholder(metric: string, version: string, outcome: number): ScoreEntry {
  return { metric, version, outcome, value: 0, weight: 1 };
}

export function toColumns(entries: ScoreEntry[]): ScoreColumns {
  return {
    score_metrics: entries.map(({ metric }) => metric),
    score_versions: unlessAll(
      USUAL_VERSION,
      entries.map(({ version }) => version),
    ),
    score_outcomes: entries.map(({ outcome }) => outcome),
    score_values: entries.map(({ value }) => value),
    score_weights: unlessAll(
      1,
      entries.map(({ weight }) => weight),
    ),
  };
}

function unlessAll<Value>(usual: Value, values: Value[]): Value[] {
  return values.every((value) => value === usual) ? [] : values;
}

export function fromColumns(columns: ScoreColumns): ScoreEntry[] {
  return columns.score_metrics.map((metric, i) => ({
    metric,
    version: columns.score_versions[i] ?? USUAL_VERSION,
    outcome: columns.score_outcomes[i] ?? OUTCOMES.failed,
    value: columns.score_values[i] ?? 0,
    weight: columns.score_weights[i] ?? 1,
  }));
}

/** `remark` is the score's explanation or reason. */
export function scoreOf({ metric, version, outcome, value }: ScoreEntry, remark: string | null | undefined): Score {
  if (outcome === OUTCOMES.skipped) return { metric, version, status: 'skipped', reason: remark ?? '' };
  if (outcome === OUTCOMES.failed) return { metric, version, status: 'failed', reason: remark ?? '' };
  return {
    metric,
    version,
    status: 'scored',
    value,
    ...(outcome !== OUTCOMES.scored && { passed: outcome === OUTCOMES.passed }),
    ...(remark && { explanation: remark }),
  };
}

export function remarkOf(score: Score): string | null {
  return score.status === 'scored' ? (score.explanation ?? null) : score.reason;
}

/** Postgres raises an error when a product overflows or underflows, and the statistics square every value. */
function squarable(value: number): number {
  return Math.abs(value) < 1e-100 ? 0 : Math.max(-1e100, Math.min(1e100, value));
}
