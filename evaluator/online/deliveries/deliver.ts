import type { Log } from '../../../model/log.ts';
import {
  claimDelivery,
  type Delivery,
  deleteDelivery,
  dropOldDeliveries,
  postponeDelivery,
} from '../../../store/online/deliveries.ts';
import type { Sql } from '../../../store/schema.ts';
import type { Timing } from '../timing.ts';

/** An address from the config. Messages are queued under its `name`. */
export type Destination = { name: string; url: string; headersFor(delivery: Delivery): Record<string, string> };

const ATTEMPT_MS = 10_000;
const LONGEST_PAUSE_MS = 300_000;
const KEEP_MS = 86_400_000;
/** These blame the message, so it would only block those behind it. */
const HOPELESS = [400, 413, 422];

/** Tries to send a destination's oldest message. Gives true if the next may be tried at once. */
export async function deliverNext(
  db: Sql,
  to: Destination,
  timing: Timing,
  signal: AbortSignal,
  log: Log,
): Promise<boolean> {
  const delivery = await claimDelivery(db, to.name);
  if (!delivery) return false;
  const failure = await post(to, delivery, signal);
  const fields = { destination: to.name, reason: failure?.reason };
  if (!failure || failure.hopeless) {
    if (failure) log.error(fields, 'a message was refused, and is dropped');
    await deleteDelivery(db, delivery.id);
    return true;
  }
  if (delivery.attempts === 1) log.warn(fields, 'a message could not be sent; trying again');
  const pauseMs = Math.min(timing.redeliveryMs * 2 ** (delivery.attempts - 1), LONGEST_PAUSE_MS);
  await postponeDelivery(db, delivery.id, pauseMs, failure.reason);
  const dropped = await dropOldDeliveries(db, to.name, KEEP_MS);
  if (dropped > 0) log.error({ ...fields, dropped }, 'messages could not be sent for a day, and are dropped');
  return false;
}

async function post(
  to: Destination,
  delivery: Delivery,
  signal: AbortSignal,
): Promise<{ reason: string; hopeless: boolean } | undefined> {
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  const timer = setTimeout(abort, ATTEMPT_MS);
  signal.addEventListener('abort', abort);
  try {
    const response = await fetch(to.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...to.headersFor(delivery) },
      body: delivery.body,
      // A redirect could lead to an address that the operator never named.
      redirect: 'manual',
      signal: attempt.signal,
    });
    await response.body?.cancel();
    return response.ok
      ? undefined
      : { reason: `HTTP ${response.status}`, hopeless: HOPELESS.includes(response.status) };
  } catch (error) {
    // The error's own words may hold the URL, and a Slack URL is a secret.
    const { code = 'the request failed' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
    return { reason: attempt.signal.aborted ? 'no answer in time' : code, hopeless: false };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}
