import { Hono } from 'hono';
import type { Collector } from './collector.ts';
import { genkitRoutes } from './genkit.ts';
import type { Env } from './http.ts';
import { langfuseRoutes } from './langfuse.ts';
import { otlpHttpRoutes } from './otlp-http.ts';

const RECEIVERS = [otlpHttpRoutes, genkitRoutes, langfuseRoutes];

/** Every HTTP route of the collector role. */
export function collectorRoutes(collector: Collector): Hono<Env> {
  const app = new Hono<Env>();
  for (const routes of RECEIVERS) app.route('/', routes(collector));
  return app;
}
