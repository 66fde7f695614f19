import { createSecureServer, createServer, type Http2Server, type Http2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { Collector } from '../collector/collector.ts';
import { otlpGrpcListener, type StreamListener } from '../collector/otlp-grpc.ts';
import { messageOf } from '../model/text.ts';
import { guardGrpc } from './access/guard.ts';
import type { Certificate } from './access/tls.ts';
import { bind, DRAIN_MS, type Drainable, type Listener } from './listen.ts';
import type { Services } from './services.ts';

const DEFAULT_PORT = 4317;
// With HTTP/2's default of 64 KiB, a batch would take a round trip for each such piece.
const WINDOW_BYTES = 4 * 2 ** 20;

/** Serves OTLP/gRPC. Another collector often holds the default port, so only a port that was asked for must be free. */
export async function listenGrpc(
  collector: Collector,
  { options: { host, grpcPort }, gate, log }: Services,
  tls?: Certificate,
): Promise<Listener | undefined> {
  const handle = otlpGrpcListener(collector, guardGrpc(gate));
  try {
    return await bind(() => grpcServer(handle, tls), host, grpcPort ?? DEFAULT_PORT, '--grpc-port');
  } catch (error) {
    if (grpcPort !== undefined) throw error;
    log.warn({ reason: messageOf(error) }, 'OTLP/gRPC is off');
    return undefined;
  }
}

function grpcServer(handle: StreamListener, tls?: Certificate): Drainable {
  const settings = { maxConcurrentStreams: 256, initialWindowSize: WINDOW_BYTES };
  const server: Http2Server = tls ? createSecureServer({ settings, ...tls }) : createServer({ settings });
  const sessions = new Set<Http2Session>();
  const sockets = new Set<Socket>();
  server.on('stream', handle);
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('session', (session) => {
    sessions.add(session.on('close', () => sessions.delete(session)));
    session.setLocalWindowSize(WINDOW_BYTES);
  });
  const drain = async (): Promise<void> => {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const session of sessions) session.close();
    const deadline = setTimeout(() => {
      for (const socket of sockets) socket.destroy();
    }, DRAIN_MS);
    await closed;
    clearTimeout(deadline);
  };
  return { server, drain };
}
