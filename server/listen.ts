import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo, Server as NetServer } from 'node:net';
import { UserError } from '../model/errors.ts';
import type { Certificate } from './access/tls.ts';

export type Listener = {
  port: number;
  /** Stops taking connections, and resolves once the requests under way are answered. */
  close(): Promise<void>;
};

/** A server that is not listening yet, and how to end it gently. */
export type Drainable = { server: NetServer; drain(): Promise<void> };

export const DRAIN_MS = 10_000;

export function listen(handle: RequestListener, host: string, port: number, tls?: Certificate): Promise<Listener> {
  return bind(() => httpServer(handle, tls), host, port, '--port');
}

/** `localhost` means both loopback addresses, since a client may resolve it to either. */
export async function bind(create: () => Drainable, host: string, port: number, flag: string): Promise<Listener> {
  const open = async (address: string, at: number): Promise<Drainable> => {
    const created = create();
    await once(created.server.listen(at, address), 'listening');
    return created;
  };
  const first = await open(host === 'localhost' ? '127.0.0.1' : host, port).catch((error) => {
    const reason = error.code === 'EADDRINUSE' ? `it is in use; choose another with ${flag}` : error.message;
    throw new UserError(`cannot listen on port ${port} of ${host}: ${reason}`);
  });
  const bound = (first.server.address() as AddressInfo).port;
  // Many machines have no IPv6.
  const second = host === 'localhost' ? await open('::1', bound).catch(() => undefined) : undefined;
  return {
    port: bound,
    close: async () => {
      await Promise.all([first.drain(), second?.drain()]);
    },
  };
}

function httpServer(handle: RequestListener, tls?: Certificate): Drainable {
  // Idle connections outlast those of load balancers and exporters, so that neither writes to one that is closing.
  const settings = { keepAliveTimeout: 95_000, connectionsCheckingInterval: 5000 };
  // A connection that is still shaking hands cannot be drained, only waited for.
  const server = tls
    ? createTlsServer({ ...settings, ...tls, handshakeTimeout: DRAIN_MS }, handle)
    : createServer(settings, handle);
  return { server, drain: () => drain(server) };
}

async function drain(server: Server): Promise<void> {
  server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), 'close');
  clearInterval(sweep);
  clearTimeout(deadline);
}
