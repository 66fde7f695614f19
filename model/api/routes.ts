import { ACCESS_ROUTES } from './access.ts';
import { ALERT_ROUTES } from './alerts.ts';
import { CONFIG_FILE_ROUTES } from './config-files.ts';
import { DATA_ROUTES } from './data.ts';
import { DATASET_ROUTES } from './datasets.ts';
import { EXTRACTION_ROUTES } from './extraction.ts';
import { FEEDBACK_ROUTES } from './feedback.ts';
import { FILTER_VALUE_ROUTES } from './filter-values.ts';
import { INSIGHT_ROUTES } from './insights.ts';
import { METRIC_ROUTES } from './metrics.ts';
import { RULE_ROUTES } from './rules.ts';
import { RUN_TRACE_ROUTES } from './run-traces.ts';
import { RUN_ROUTES } from './runs.ts';
import { SESSION_ROUTES } from './sessions.ts';
import { STATS_ROUTES } from './stats.ts';
import { TASK_ROUTES } from './tasks.ts';
import { TRACE_ROUTES } from './traces.ts';

/** The whole API. The compiler makes sure that the server has a handler for each. */
export const ROUTES = {
  ...ACCESS_ROUTES,
  ...FILTER_VALUE_ROUTES,
  ...TRACE_ROUTES,
  ...DATA_ROUTES,
  ...STATS_ROUTES,
  ...ALERT_ROUTES,
  ...FEEDBACK_ROUTES,
  ...INSIGHT_ROUTES,
  ...METRIC_ROUTES,
  ...RULE_ROUTES,
  ...SESSION_ROUTES,
  ...DATASET_ROUTES,
  ...EXTRACTION_ROUTES,
  ...RUN_ROUTES,
  ...TASK_ROUTES,
  ...CONFIG_FILE_ROUTES,
  ...RUN_TRACE_ROUTES,
};

export type Routes = typeof ROUTES;
