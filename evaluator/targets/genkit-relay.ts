import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type Destination, sendTo } from './traces.ts';

/** They last as long as the process, since an app has one address for its spans and several runs may share it. */
const relays = new Map<string, Promise<string>>();

/** Where a Genkit app is to send its spans. It can send no key, so a relay on loopback adds one where that is needed. */
export async function genkitUrlOf(destination: Destination): Promise<string> {
  const { url, key } = destination;
  if (!key) return url.replace(/\/+$/, '');
  const relay = relays.get(`${url} ${key}`) ?? startRelay(destination);
  relays.set(`${url} ${key}`, relay);
  return relay;
}

async function startRelay(destination: Destination): Promise<string> {
  const secret = `/${randomUUID()}`;
  const server = createServer(async (request, response) => {
    const path = ['/api/traces', '/api/otlp'].find((known) => request.url === secret + known);
    if (!path) return void response.writeHead(404).end();
    await text(request)
      .then((body) => sendTo(destination, path, body))
      .catch(() => response.writeHead(502));
    response.end();
  });
  server.unref().on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${secret}`;
}
