import { type Alert, TRAFFIC_MEASURES } from '../../../model/alert.ts';
import { UserError } from '../../../model/errors.ts';
import { unscopedName } from '../../../model/rule.ts';
import type { AlertContext } from './check-alerts.ts';

/** Gives the alert with its metric's own name, or throws a `UserError` if it could never fire or be heard. */
export function checkDefinition(
  alert: Alert,
  { metrics, webhooks }: Pick<AlertContext, 'metrics' | 'webhooks'>,
): Alert {
  if (alert.webhook !== undefined && !Object.hasOwn(webhooks, alert.webhook)) {
    const known = Object.keys(webhooks).join(', ') || 'none';
    throw new UserError(`webhook: "${alert.webhook}" is not in the config's webhooks (it has: ${known})`);
  }
  if (TRAFFIC_MEASURES.some((name) => name === alert.metric)) {
    if (alert.drop)
      throw new UserError(`${alert.metric} takes a threshold. For a rise in failures, watch responded for a drop.`);
    return alert;
  }
  // These are named by whoever sends them.
  if (/^(feedback|external):./.test(alert.metric)) return { ...alert, metric: alert.metric.replace(/^external:/, '') };
  const bare = unscopedName(alert.metric);
  return { ...alert, metric: metrics.resolve(bare).name + alert.metric.slice(bare.length) };
}
