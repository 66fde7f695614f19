// Ways to send that `load.ts` lacks. The sender shares the cores with the server, so each does as little as it can.
import { on, once } from 'node:events';
import { connect as connectHttp2, type IncomingHttpHeaders } from 'node:http2';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ExportRequest, send } from '../load.ts';
import { millisecondsOf } from './figures.ts';

export const CONNECTIONS = 4;

/** Works through the items with so many workers, each on one at a time. */
export async function inParallel<T>(
  items: T[],
  count: number,
  work: (queue: Iterable<T>) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  await Promise.all(Array.from({ length: count }, () => work(queue)));
}

/** Writes ready-made HTTP to plain sockets, for small requests, where Node's client would cost as much as the server. */
export function sendRaw(url: string, requests: ExportRequest[], connections: number): Promise<number> {
  const { host, port, pathname } = new URL(url);
  const messages = requests.map(({ body, contentType }) => {
    const head = `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\ncontent-type: ${contentType}`;
    return Buffer.concat([Buffer.from(`${head}\r\ncontent-length: ${body.length}\r\n\r\n`), body]);
  });
  const overOneSocket = async (queue: Iterable<Buffer>): Promise<void> => {
    const socket = connect({ host: '127.0.0.1', port: Number(port), noDelay: true }).setEncoding('latin1');
    const chunks = on(socket, 'data', { close: ['close'] });
    try {
      for (const message of queue) {
        socket.write(message);
        // A success has an empty body, whether that is chunked or not.
        let reply = '';
        while (!reply.endsWith(/transfer-encoding/i.test(reply) ? '\r\n0\r\n\r\n' : '\r\n\r\n')) {
          reply += (await chunks.next()).value?.[0] ?? 'The connection closed.';
          if (!reply.startsWith('HTTP/1.1 200') || socket.closed) throw new Error(reply);
        }
      }
    } finally {
      socket.destroy();
    }
  };
  return millisecondsOf(() => inParallel(messages, connections, overOneSocket));
}

const GRPC_HEADERS = {
  ':method': 'POST',
  ':path': '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
  'content-type': 'application/grpc',
  te: 'trailers',
};

export function sendGrpc(url: string, requests: ExportRequest[]): Promise<number> {
  const messages = requests.map(({ body }) => {
    const framed = Buffer.concat([Buffer.alloc(5), body]);
    framed.writeUInt32BE(body.length, 1);
    return framed;
  });
  const overOneSession = async (queue: Iterable<Buffer>): Promise<void> => {
    // A failed session also fails its stream.
    const session = connectHttp2(url).on('error', () => {});
    try {
      for (const message of queue) {
        let outcome: IncomingHttpHeaders = {};
        const keep = (headers: IncomingHttpHeaders): void => {
          outcome = headers;
        };
        await once(
          session.request(GRPC_HEADERS).on('response', keep).on('trailers', keep).end(message).resume(),
          'close',
        );
        if (outcome['grpc-status'] !== '0')
          throw new Error(`gRPC ${outcome['grpc-status']}: ${outcome['grpc-message']}`);
      }
    } finally {
      session.destroy();
    }
  };
  return millisecondsOf(() => inParallel(messages, CONNECTIONS, overOneSession));
}

export type Pace = { spansPerSecond: number; signal?: AbortSignal; onAcknowledged?(at: number): Promise<void> };

/** Sends by the clock and not by the replies, as independent apps do, so a slow server gets no rest. */
export async function sendPaced(
  url: string,
  requests: Iterable<ExportRequest>,
  { spansPerSecond, signal, onAcknowledged }: Pace,
): Promise<void> {
  const pending: Promise<void>[] = [];
  let failure: unknown;
  let due = performance.now();
  for (const request of requests) {
    await sleep(Math.max(0, due - performance.now()));
    if (signal?.aborted || failure) break;
    const at = pending.length;
    const sending = send(url, [request], { concurrency: 1, reconnect: true, maxSeconds: 120 });
    pending.push(
      sending
        .then(({ spans }) => (spans > 0 ? onAcknowledged?.(at) : Promise.reject(new Error('A batch was never taken.'))))
        .catch((error) => {
          failure = error;
        }),
    );
    due += (1000 * request.spans) / spansPerSecond;
  }
  await Promise.all(pending);
  if (failure) throw failure;
}
