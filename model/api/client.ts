import type { Filter } from '../filter.ts';
import { filterToQuery } from '../filter-query.ts';
import { messageOf } from '../text.ts';
import type { Route, RouteArguments, RouteOutput } from './route.ts';
import { ROUTES, type Routes } from './routes.ts';

type Call<R extends Route> =
  Record<never, never> extends RouteArguments<R>
    ? (input?: RouteArguments<R>) => Promise<RouteOutput<R>>
    : (input: RouteArguments<R>) => Promise<RouteOutput<R>>;

export type Client = { [Name in keyof Routes]: Call<Routes[Name]> };

/** `status` is 0 if the server could not be reached. `details` is the whole body of its answer. */
export class ApiError extends Error {
  override name = 'ApiError';
  readonly status: number;
  readonly details: unknown;

  constructor(message: string, status: number, details?: unknown) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

type Input = { params?: object; query?: object; filter?: Filter; body?: unknown; signal?: AbortSignal };

/**
 * A typed client of the HTTP API, for Node and browsers.
 *
 *     const { traces } = await createClient({ url: 'http://localhost:4318' }).listTraces({ filter: { error: true } });
 */
export function createClient({ url, key }: { url: string; key?: string }): Client {
  const call = async (route: Route, input: Input = {}): Promise<unknown> => {
    const isJson = typeof route.body === 'object';
    const request = {
      method: route.method,
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(isJson && { 'content-type': 'application/json' }),
      },
      body: isJson ? JSON.stringify(input.body) : input.body,
      signal: input.signal,
      duplex: 'half',
    } as RequestInit;
    const response = await fetch(url.replace(/\/+$/, '') + pathOf(route, input), request).catch((error: Error) => {
      if (input.signal?.aborted) throw error;
      throw new ApiError(`cannot reach tracegrade at ${url}: ${messageOf(error.cause ?? error)}`, 0);
    });
    if (response.ok) return route.response === 'file' ? response : response.json();
    const details = (await response.json().catch(() => null)) as { error?: string } | null;
    throw new ApiError(details?.error ?? `${url} answered ${response.status}`, response.status, details);
  };
  const calls = Object.entries(ROUTES).map(([name, route]) => [name, (input?: Input) => call(route, input)]);
  return Object.fromEntries(calls);
}

/** A route's path and query, as for a link to a download. */
export function pathOf(route: Route, { params = {}, query = {}, filter = {} }: Input = {}): string {
  const path = route.path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(Reflect.get(params, name)));
  const search = new URLSearchParams(filterToQuery(filter));
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return search.size > 0 ? `${path}?${search}` : path;
}
