import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError } from '../model/errors.ts';

export type Listener = {
  port: number;
  /** Stops taking connections, and resolves once the requests under way are answered. */
  close(): Promise<void>;
};

const DRAIN_MS = 10_000;

/** `localhost` means both loopback addresses, since a client may resolve it to either. */
export async function listen(handle: RequestListener, host: string, port: number): Promise<Listener> {
  const first = await listenOn(handle, host === 'localhost' ? '127.0.0.1' : host, port).catch((error) => {
    const reason = error.code === 'EADDRINUSE' ? 'it is in use; choose another with --port' : error.message;
    throw new UserError(`cannot listen on port ${port} of ${host}: ${reason}`);
  });
  const bound = (first.address() as AddressInfo).port;
  // Many machines have no IPv6.
  const second = host === 'localhost' ? await listenOn(handle, '::1', bound).catch(() => undefined) : undefined;
  return {
    port: bound,
    close: async () => {
      await Promise.all([first, second].map((server) => server && drain(server)));
    },
  };
}

async function listenOn(handle: RequestListener, host: string, port: number): Promise<Server> {
  // Idle connections outlast those of load balancers and exporters, so that neither writes to one that is closing.
  const server = createServer({ keepAliveTimeout: 95_000, connectionsCheckingInterval: 5000 }, handle);
  await once(server.listen(port, host), 'listening');
  return server;
}

async function drain(server: Server): Promise<void> {
  server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), 'close');
  clearInterval(sweep);
  clearTimeout(deadline);
}
