import { type Destination, sendTo } from './traces.ts';

const BATCH_BYTES = 4_000_000;

/**
 * Gives a function that sends an OTLP protobuf request, and resolves once it is stored. Requests that come while one
 * is under way go together, since protobuf messages merge when they are joined.
 */
export function spanSender(destination: Destination): (request: Uint8Array) => Promise<void> {
  let open: { requests: Uint8Array[]; bytes: number; sent: Promise<void> } | undefined;
  let last: Promise<unknown> = Promise.resolve();
  return (request) => {
    if (!open || open.bytes + request.length > BATCH_BYTES) {
      const requests: Uint8Array[] = [];
      const sent = last.then(() => {
        if (open?.requests === requests) open = undefined;
        return sendTo(destination, '/v1/traces', Buffer.concat(requests));
      });
      last = sent.catch(() => {});
      open = { requests, bytes: 0, sent };
    }
    open.requests.push(request);
    open.bytes += request.length;
    return open.sent;
  };
}
