import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Metric } from '../../model/metric.ts';
import type { Score } from '../../model/score.ts';
import { type Models, missingModel } from '../judge/lending.ts';
import { scoreCase, versionOf } from '../metrics/score-case.ts';

export type ScoringOptions = {
  metrics: Metric[];
  /** From `createModels`. A run with a metric that needs a model which is not here is refused. */
  models?: Models;
  /** Takes the place of `scoreCase`, as to run users' metrics in a thread or to keep each score as it comes. */
  score?: typeof scoreCase;
};

type RowScorer = (evalCase: EvalCase, known?: Score[]) => Score[] | Promise<Score[]>;

/** After this many calls that found no model, and none that did, the address or the name is wrong. */
const MAX_OPENING_FAILURES = 10;

/** Gives a function that scores a case by every metric, at once if they allow. It throws when no judging can work. */
export function rowScorer({ metrics, models, score = scoreCase }: ScoringOptions, signal: AbortSignal): RowScorer {
  const missing = metrics.map((metric) => missingModel(metric, models)).find(Boolean);
  if (missing) throw new UserError(missing);
  const options = { models, signal };
  let openingFailures = 0;

  function checked(result: Score): Score {
    // Its failure would be the abort's, which is no result.
    signal.throwIfAborted();
    const { failure } = result;
    if (result.status === 'scored' && result.usage) openingFailures = Number.NEGATIVE_INFINITY;
    if (result.status !== 'failed') return result;
    if (failure === 'rejected' || failure === 'unavailable') openingFailures++;
    if (failure === 'auth' || failure === 'unconfigured' || openingFailures >= MAX_OPENING_FAILURES) {
      throw new UserError(`The run was stopped, because ${result.metric} cannot use its model. ${result.reason}`);
    }
    return result;
  }

  function reusable(metric: Metric, known: Score[] | undefined): Score | undefined {
    const kept = known?.find((earlier) => earlier.metric === metric.name && earlier.status !== 'failed');
    return kept?.version === versionOf(metric, models) ? kept : undefined;
  }

  return (evalCase, known) => {
    if (evalCase.error !== undefined && !evalCase.response) return [];
    const scores = metrics.map((metric) => reusable(metric, known) ?? score(metric, evalCase, options));
    if (!scores.some((result) => result instanceof Promise)) return scores as Score[];
    return Promise.all(scores.map(async (result) => checked(await result)));
  };
}
