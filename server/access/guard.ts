import type { Context, Hono, MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import { type Env, refuse } from '../../collector/http.ts';
import type { Admit } from '../../collector/otlp-grpc.ts';
import { Refusal } from '../../collector/refusal.ts';
import type { KeyRole } from '../../model/api/route.ts';
import { UserError } from '../../model/errors.ts';
import type { Gate, Visit } from './gate.ts';
import { type Key, ticketFor } from './tickets.ts';

declare module 'hono' {
  interface ContextVariableMap {
    /** The key that the request came with. A server that is open to its own machine has none. */
    key: Key | undefined;
  }
}

/** The collector's routes are served under this too, for senders that cannot set a header. */
export const KEY_IN_PATH = '/key/:key';

const UPLOAD_MS = 15 * 60_000;

type Place = { method: string; path: string };

/** What each HTTP route needs. One that is not declared needs `admin`. */
export type Needs = { public: Place[]; collector: Place[]; api: (Place & { role: KeyRole })[] };

/** Lets a request through to its route only if the gate admits it. It must come before every route of the app. */
export function guard(gate: Gate, needs: Needs): MiddlewareHandler<Env> {
  const nameOf = ({ method, path }: Place): string => `${method} ${path}`;
  const open = new Set(needs.public.map(nameOf));
  const collector = new Set(needs.collector.map(nameOf));
  const roles = new Map(needs.api.map((route) => [nameOf(route), route.role]));
  const isMiddleware = (route: Hono['routes'][number]): boolean => nameOf(route) === 'ALL /*';

  return async (c, next) => {
    const route = matchedRoutes(c).find((matched) => !isMiddleware(matched) && !open.has(nameOf(matched)));
    if (!route) return next();
    if (collector.has(nameOf(route))) return (await admitToCollector(gate, c, route)) ?? next();
    c.set('key', await gate.admit({ headers: c.env.incoming.headers }, roles.get(nameOf(route)) ?? 'admin'));
    return next();
  };
}

/** The same check for gRPC. */
export function guardGrpc(gate: Gate): Admit {
  return (headers) => admitSender(gate, { headers });
}

/** Gives the refusal, in the sender's own protocol, if there is one. */
async function admitToCollector(gate: Gate, c: Context<Env>, route: Place): Promise<Response | undefined> {
  try {
    const key = await admitSender(gate, {
      headers: c.env.incoming.headers,
      keyInPath: route.path.startsWith(KEY_IN_PATH) ? c.req.path.split('/')[2] : undefined,
    });
    c.set('presign', (url) => {
      if (key) url.pathname = `/key/${ticketFor(key, UPLOAD_MS)}${url.pathname.replace(/^\/key\/[^/]+/, '')}`;
    });
    return undefined;
  } catch (error) {
    return refuse(c, error);
  }
}

function admitSender(gate: Gate, visit: Visit): Promise<Key | undefined> {
  return gate.admit(visit, 'ingest').catch((error) => {
    if (!(error instanceof UserError)) throw new Refusal('unavailable', 'the database cannot store traces now');
    throw new Refusal(error.status === 401 ? 'unauthenticated' : 'forbidden', error.message);
  });
}
