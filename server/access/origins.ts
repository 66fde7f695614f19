import type { IncomingHttpHeaders } from 'node:http';
import { isIPv4 } from 'node:net';
import { UserError } from '../../model/errors.ts';

/** How Docker's and Podman's containers call their host. No public name server can answer for `.internal`. */
const CONTAINER_HOSTS = ['host.docker.internal', 'host.containers.internal'];
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip', 'via'];

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/**
 * For a server with no keys, which trusts whoever is on its machine. A foreign page can point its own name at
 * 127.0.0.1, and a proxy brings in anyone, so a loopback connection alone proves nothing.
 */
export function checkLocal(headers: IncomingHttpHeaders): void {
  const { origin, host = headers[':authority'] } = headers;
  if (PROXY_HEADERS.some((name) => name in headers) || !isLocalUrl(`http://${host}`)) {
    throw new UserError(
      'this server has no keys, so it answers only at localhost and not through a proxy; make one with `tracegrade keys:create`',
      403,
    );
  }
  if (origin !== undefined && !isLocalUrl(origin)) throw foreignPage();
  checkSameOrigin(headers);
}

/** For what a browser would let any page use: an open server, or the sign-in cookie. */
export function checkSameOrigin(headers: IncomingHttpHeaders): void {
  const { origin, host, 'sec-fetch-site': site } = headers;
  // The browser's own verdict comes first, since it holds even if a proxy has changed Host.
  if (site === 'same-origin' || site === 'none') return;
  if (site !== undefined || (origin !== undefined && URL.parse(origin)?.host !== host)) throw foreignPage();
}

function isLocalUrl(url: string): boolean {
  const name = URL.parse(url)?.hostname ?? '';
  return isLoopback(name) || name.endsWith('.localhost') || CONTAINER_HOSTS.includes(name);
}

function foreignPage(): UserError {
  return new UserError('requests from other web pages are refused', 403);
}
