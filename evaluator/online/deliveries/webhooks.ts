import { createHmac } from 'node:crypto';
import type { Incident, Webhooks } from '../../../model/alert.ts';
import { filterToQuery } from '../../../model/filter-query.ts';
import { type Delivery, enqueueDelivery } from '../../../store/online/deliveries.ts';
import type { Sql } from '../../../store/schema.ts';
import type { Destination } from './deliver.ts';

export function webhookDestination(name: string): string {
  return `webhook ${name}`;
}

export function webhookDestinations(webhooks: Webhooks): Destination[] {
  return Object.entries(webhooks).map(([name, { url, secret }]) => ({
    name: webhookDestination(name),
    url,
    headersFor: (delivery) => signatureHeaders(delivery, secret),
  }));
}

/** As standardwebhooks.com defines them. The id stays the same across retries, so a receiver can drop repeats. */
function signatureHeaders({ id, body }: Delivery, secret: string | undefined): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = { 'webhook-id': id, 'webhook-timestamp': timestamp };
  if (!secret) return headers;
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { ...headers, 'webhook-signature': `v1,${signature}` };
}

/** Queues the news that an incident began or, if it has `resolvedMs`, ended. It holds no prompt or response. */
export async function announce(
  trx: Sql,
  incident: Incident,
  name: string,
  { webhooks, publicUrl }: { webhooks: Webhooks; publicUrl: string },
): Promise<void> {
  const webhook = Object.hasOwn(webhooks, name) ? webhooks[name] : undefined;
  if (!webhook) return;
  const base = publicUrl.replace(/\/+$/, '');
  const links = {
    traces: `${base}/traces?${new URLSearchParams(filterToQuery(incident.filter))}`,
    worstTraces: incident.worstTraces.map((traceId) => `${base}/traces/${traceId}`),
  };
  const type = incident.resolvedMs === null ? 'alert.firing' : 'alert.resolved';
  const body = webhook.format === 'slack' ? { text: slackText(incident, links) } : { type, ...incident, links };
  await enqueueDelivery(trx, webhookDestination(name), body);
}

function slackText({ alert, message, resolvedMs }: Incident, links: { traces: string; worstTraces: string[] }): string {
  // Names come from traces, and unescaped they could mention a channel or forge a link.
  const plain = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  if (resolvedMs !== null) return `:white_check_mark: Resolved: *${plain(alert)}*\nIt was: ${plain(message)}`;
  const worst = links.worstTraces.map((link, i) => `<${plain(link)}|${i + 1}>`).join(' ');
  return `:rotating_light: *${plain(alert)}*\n${plain(message)}\n<${plain(links.traces)}|All traces>${worst && ` · Worst: ${worst}`}`;
}
