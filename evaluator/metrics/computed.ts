import type { Metric } from '../../model/metric.ts';
import { deepEqual, exactMatch } from './checks/equality.ts';
import { EXPRESSION_METRICS } from './expressions/expression-metrics.ts';
import { bleu } from './text/bleu.ts';
import { rouge } from './text/rouge.ts';
import { TOOL_CALL_METRICS } from './tools/tool-call-metrics.ts';
import { TRAJECTORY_METRICS } from './tools/trajectory-metrics.ts';

/** The metrics that compare a case with its reference, and need no model. */
export const COMPUTED_METRICS: Metric[] = [
  exactMatch,
  bleu,
  rouge({ type: 1 }),
  rouge({ type: 2 }),
  rouge({ type: 'l' }),
  { ...rouge({ type: 'l_sum' }), aliases: ['rouge'] },
  deepEqual,
  ...EXPRESSION_METRICS,
  ...TOOL_CALL_METRICS,
  ...TRAJECTORY_METRICS,
];
