import { Hono } from 'hono';
import type { CountingCollector } from '../collector/collector.ts';
import { collectorRoutes } from '../collector/routes.ts';
import { ROUTES } from '../model/api/routes.ts';
import { UserError } from '../model/errors.ts';
import { messageOf } from '../model/text.ts';
import { isUnavailable } from '../store/connection/connect.ts';
import { checkWritable } from '../store/queue/status.ts';
import { guard, KEY_IN_PATH } from './access/guard.ts';
import { apiRoutes } from './api/app.ts';
import { dashboardRoutes } from './dashboard.ts';
import { scrape } from './prometheus.ts';
import type { Services } from './services.ts';

const PROBES = ['/healthz', '/readyz'].map((path) => ({ method: 'GET', path }));
const READ_BESIDE_API = ['/api/openapi.json', '/metrics'].map((path) => ({
  method: 'GET',
  path,
  role: 'read' as const,
}));

/** Everything that is served over HTTP, for the roles that this process has. */
export function createApp(services: Services, collector: CountingCollector | undefined): Hono {
  const { options, database, gate, log, stopping } = services;
  const probe = database.pool({ size: 1, urgent: true, timeoutMs: 3000 });
  const receivers = new Hono();
  if (collector) for (const prefix of ['/', KEY_IN_PATH]) receivers.route(prefix, collectorRoutes(collector));
  const dashboard = dashboardRoutes();
  const app = new Hono();
  app.use(
    guard(gate, {
      // The dashboard's files hold no data, and one of its pages is the sign-in.
      public: [...PROBES, ...dashboard.routes],
      collector: receivers.routes,
      api: [...Object.values(ROUTES), ...READ_BESIDE_API],
    }),
  );
  app.get('/healthz', (c) => c.text('ok'));
  app.get('/readyz', async (c) => {
    if (stopping.aborted) return c.text('stopping', 503);
    return checkWritable(probe)
      .then(database.checkRoom)
      .then(
        () => c.text('ok'),
        () => c.text('the database cannot store traces now', 503),
      );
  });
  app.get('/metrics', () => scrape(services, collector));
  app.route('/', receivers);
  if (options.roles.includes('api')) app.route('/', apiRoutes(services)).route('/', dashboard);

  app.notFound((c) => c.json({ error: `there is no route ${c.req.method} ${c.req.path}` }, 404));
  app.onError((error, c) => {
    if (error instanceof UserError) return c.json({ error: error.message, ...error.details }, error.status);
    if (stopping.aborted) return c.json({ error: 'the server is stopping' }, 503, { 'retry-after': '1' });
    log.error({ route: c.req.routePath, reason: messageOf(error), stack: error.stack }, 'a request failed');
    if (isUnavailable(error)) return c.json({ error: 'the database is not available' }, 503, { 'retry-after': '1' });
    return c.json({ error: "something went wrong; the server's log has the cause" }, 500);
  });
  return app;
}
