import type { Filter } from '../../model/filter.ts';
import { feedbackName } from '../../model/score.ts';

const FEEDBACK = feedbackName('');

/** The filter on one metric, which may be feedback. */
export function scoreFilter(metric: string, range: NonNullable<Filter['score']>[string]): Filter {
  return metric.startsWith(FEEDBACK)
    ? { feedback: { [metric.slice(FEEDBACK.length)]: range } }
    : { score: { [metric]: range } };
}
