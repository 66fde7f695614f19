import { useQuery } from '@tanstack/react-query';
import type { MetricInfo } from '../../model/api/metrics.ts';
import type { Filter } from '../../model/filter.ts';
import { unscopedName } from '../../model/rule.ts';
import { feedbackName } from '../../model/score.ts';
import { api } from './api.ts';

const FEEDBACK = feedbackName('');

export function isFeedback(metric: string): boolean {
  return metric.startsWith(FEEDBACK);
}

/** The filter on one metric, which may be feedback. */
export function scoreFilter(metric: string, range: NonNullable<Filter['score']>[string]): Filter {
  return isFeedback(metric) ? { feedback: { [metric.slice(FEEDBACK.length)]: range } } : { score: { [metric]: range } };
}

export const metricsQuery = { queryKey: ['metrics'], queryFn: () => api.listMetrics(), staleTime: 60_000 };

/** What the server knows of the metric behind a score. Feedback and scores from elsewhere have none. */
export function useMetricInfo(metric: string): MetricInfo | undefined {
  return useQuery(metricsQuery).data?.metrics.find(({ name }) => name === unscopedName(metric));
}
