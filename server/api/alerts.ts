import { checkDefinition } from '../../evaluator/online/alerts/check-definition.ts';
import { webhookDestination } from '../../evaluator/online/deliveries/webhooks.ts';
import type { ALERT_ROUTES } from '../../model/api/alerts.ts';
import { deleteAlert, insertAlert, listIncidents, readAlerts, replaceAlert } from '../../store/online/alerts.ts';
import { readOutboxes } from '../../store/online/deliveries.ts';
import type { Services } from '../services.ts';
import { changeable, nameTaken } from './definitions.ts';
import type { Handlers } from './mount.ts';

export function alertHandlers({ db, config, metrics }: Services): Handlers<typeof ALERT_ROUTES> {
  const context = { metrics, webhooks: config.webhooks };
  return {
    listAlerts: async () => {
      const outboxes = await readOutboxes(db);
      return {
        alerts: await readAlerts(db, config.alerts),
        incidents: await listIncidents(db, 100),
        webhooks: Object.keys(config.webhooks).map((name) => ({
          name,
          ...(outboxes.get(webhookDestination(name)) ?? { waiting: 0, lastError: null }),
        })),
      };
    },
    createAlert: async ({ body }) => {
      const alert = checkDefinition(body, context);
      if (config.alerts.some(({ name }) => name === alert.name) || !(await insertAlert(db, alert)))
        throw nameTaken('alert', alert.name);
      return { ...alert, source: 'api' };
    },
    replaceAlert: async ({ params, body }) => {
      changeable('alert', await readAlerts(db, config.alerts), params.name, body.name);
      const alert = checkDefinition(body, context);
      await replaceAlert(db, alert);
      return { ...alert, source: 'api' };
    },
    deleteAlert: async ({ params }) => {
      changeable('alert', await readAlerts(db, config.alerts), params.name);
      await deleteAlert(db, params.name);
      return {};
    },
  };
}
