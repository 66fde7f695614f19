import type { Context, Hono } from 'hono';
import type { Route, RouteInput, RouteOutput } from '../../model/api/route.ts';
import { parseOrThrow, UserError } from '../../model/errors.ts';
import { filterSchema } from '../../model/filter.ts';
import { queryToFilter } from '../../model/filter-query.ts';
import { MAX_NESTING, parseJson } from '../../model/json.ts';
import { cleanText } from '../../model/text.ts';

type Handler<R extends Route> = (input: RouteInput<R>, context: Context) => RouteOutput<R> | Promise<RouteOutput<R>>;

/** A function for each route. It gets checked input, and throws a `UserError` to refuse. */
export type Handlers<Routes extends Record<string, Route>> = { [Name in keyof Routes]: Handler<Routes[Name]> };

const MAX_JSON_BYTES = 64 * 2 ** 20;

export function mountRoutes<Routes extends Record<string, Route>>(
  app: Hono,
  routes: Routes,
  handlers: Handlers<Routes>,
): void {
  for (const [name, route] of Object.entries(routes)) {
    const handle = handlers[name] as (input: unknown, context: Context) => unknown;
    app.on(route.method, route.path, async (c) => {
      const output = await handle(await readInput(route, c), c);
      if (output instanceof Response) return output;
      return c.body(JSON.stringify(output), 200, { 'content-type': 'application/json', 'cache-control': 'no-store' });
    });
  }
}

async function readInput(route: Route, { req }: Context): Promise<Record<keyof RouteInput<Route>, unknown>> {
  const [own, others]: [[string, string][], [string, string][]] = [[], []];
  for (const [name, value] of new URL(req.url).searchParams) {
    const list = route.query && Object.hasOwn(route.query.shape, name) ? own : others;
    if (list.some(([known]) => known === name)) throw new UserError(`query: ${name} is given twice`);
    list.push([name, cleanText(value)]);
  }
  // A misspelt filter that was ignored would give numbers that look right and are not.
  if (!route.filter && others[0]) throw new UserError(`query: unknown parameter ${others[0][0]}`);
  const params = Object.entries(req.param()).map(([name, value]) => [name, cleanText(String(value))]);
  return {
    params: route.params && parseOrThrow(route.params, Object.fromEntries(params), 'path'),
    query: route.query && parseOrThrow(route.query, Object.fromEntries(own), 'query'),
    filter: parseOrThrow(filterSchema, queryToFilter(Object.fromEntries(others)), 'filter'),
    body:
      route.body === 'file'
        ? (req.raw.body ?? new Blob([]).stream())
        : route.body && parseOrThrow(route.body, await readJson(req.raw), 'body'),
  };
}

async function readJson(request: Request): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > MAX_JSON_BYTES) throw new UserError(`the body is over ${MAX_JSON_BYTES / 2 ** 20} MiB`, 413);
    chunks.push(chunk);
  }
  const value = size === 0 ? {} : parseJson(new TextDecoder().decode(Buffer.concat(chunks)));
  if (value === undefined) throw new UserError(`the body must be JSON, nested at most ${MAX_NESTING} deep`);
  return value;
}
