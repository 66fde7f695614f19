import type { Metric } from '../../../model/metric.ts';
import { ANSWER_METRICS } from './answers.ts';
import { contextRelevance } from './context-relevance.ts';
import { faithfulness } from './faithfulness.ts';
import { grounding, hallucination } from './grounding.ts';
import { rubricMetric } from './rubric-metric.ts';
import { RUBRIC_SPECS } from './rubric-specs.ts';
import { SAFETY_METRICS } from './safety.ts';
import { SIMILARITY_METRICS } from './similarity.ts';
import { WRITING_METRICS } from './writing.ts';

/** The built-in metrics that call a judge or an embedder. */
export const JUDGED_METRICS: Metric[] = [
  faithfulness,
  hallucination,
  grounding,
  contextRelevance,
  ...ANSWER_METRICS,
  ...SAFETY_METRICS,
  ...WRITING_METRICS,
  ...RUBRIC_SPECS.map(rubricMetric),
  ...SIMILARITY_METRICS,
];
