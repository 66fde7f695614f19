import type { Alert, Incident, Webhooks } from '../../../model/alert.ts';
import type { Log } from '../../../model/log.ts';
import { messageOf } from '../../../model/text.ts';
import { isUnavailable } from '../../../store/connection/connect.ts';
import {
  openIncident,
  readAlerts,
  readLatestIncidents,
  resolveIncident,
  resolveOrphans,
} from '../../../store/online/alerts.ts';
import type { Sql } from '../../../store/schema.ts';
import type { Models } from '../../judge/lending.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import { announce } from '../deliveries/webhooks.ts';
import { readDrops } from './drops.ts';
import { readThresholds } from './thresholds.ts';

export type AlertContext = {
  alerts: Alert[];
  webhooks: Webhooks;
  publicUrl: string;
  metrics: MetricRegistry;
  models: Models;
};

/** So that a fault which all slices share does not flood a channel. The others follow at later checks. */
const MAX_NEW_INCIDENTS = 10;

/** Opens and resolves incidents. Each is announced once, however many processes check. */
export async function checkAlerts(db: Sql, context: AlertContext, log: Log, now = Date.now()): Promise<void> {
  await resolveOrphans(db, context.alerts);
  for (const alert of await readAlerts(db, context.alerts)) {
    // One alert whose query is too slow must not silence those after it.
    await checkAlert(db, alert, context, log, now).catch((error) => {
      if (isUnavailable(error)) throw error;
      log.error({ alert: alert.name, reason: messageOf(error) }, 'an alert could not be checked');
    });
  }
}

async function checkAlert(db: Sql, alert: Alert, context: AlertContext, log: Log, now: number): Promise<void> {
  const change = (message: string, write: (trx: Sql) => Promise<Incident | undefined>): Promise<void> =>
    db.transaction().execute(async (trx) => {
      const incident = await write(trx);
      if (incident) log.warn({ alert: alert.name, problem: incident.message }, message);
      if (incident && alert.webhook) await announce(trx, incident, alert.webhook, context);
    });
  const latest = new Map((await readLatestIncidents(db, alert.name)).map((stored) => [stored.sliceKey, stored]));
  const check = { db, registry: context.metrics, models: context.models, alert, latest, now };
  const readings = await (alert.threshold ? readThresholds(check, alert.threshold) : readDrops(check));

  for (const { incident, sliceKey } of latest.values()) {
    // A slice with no reading has no data now, or belongs to an older version of the service or the metric.
    const healthy = readings.get(sliceKey)?.healthy ?? true;
    if (incident.resolvedMs === null && healthy)
      await change('an alert resolved', (trx) => resolveIncident(trx, incident.id));
  }
  const firing = [...readings].filter(([key, { fault }]) => fault && latest.get(key)?.incident.resolvedMs !== null);
  for (const [key, { fault }] of firing.slice(0, MAX_NEW_INCIDENTS)) {
    const problem = await fault?.describe();
    if (problem)
      await change('an alert fired', (trx) => openIncident(trx, alert.name, key, problem, fault?.level ?? null));
  }
}
