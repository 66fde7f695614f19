import { Hono } from 'hono';
import { ROUTES } from '../../model/api/routes.ts';
import type { Services } from '../services.ts';
import { VERSION } from '../version.ts';
import { accessHandlers } from './access.ts';
import { alertHandlers } from './alerts.ts';
import { dataHandlers } from './data.ts';
import { datasetHandlers } from './datasets.ts';
import { extractionHandlers } from './extraction.ts';
import { feedbackHandlers } from './feedback.ts';
import { filterValueHandlers } from './filter-values.ts';
import { insightHandlers } from './insights.ts';
import { metricHandlers } from './metrics.ts';
import { mountRoutes } from './mount.ts';
import { openApiDocument } from './openapi.ts';
import { ruleHandlers } from './rules.ts';
import { runTraceHandlers } from './run-traces.ts';
import { runHandlers } from './runs.ts';
import { sessionHandlers } from './sessions.ts';
import { statsHandlers } from './stats.ts';
import { taskHandlers } from './tasks.ts';
import { traceHandlers } from './traces.ts';

export function apiRoutes(services: Services): Hono {
  const app = new Hono();
  mountRoutes(app, ROUTES, {
    ...accessHandlers(services),
    ...filterValueHandlers(services),
    ...traceHandlers(services),
    ...dataHandlers(services),
    ...statsHandlers(services),
    ...alertHandlers(services),
    ...feedbackHandlers(services),
    ...insightHandlers(services),
    ...metricHandlers(services),
    ...ruleHandlers(services),
    ...sessionHandlers(services),
    ...datasetHandlers(services),
    ...extractionHandlers(services),
    ...runHandlers(services),
    ...taskHandlers(services),
    listConfigFiles: () => ({ files: services.config.sources }),
    ...runTraceHandlers(services),
  });
  return app.get('/api/openapi.json', (c) => c.json(openApiDocument(ROUTES, VERSION)));
}
