import type { z } from 'zod';
import type { Filter } from '../filter.ts';

export const KEY_ROLES = ['ingest', 'read', 'review', 'admin'] as const;

/** What a key must be allowed to do. `admin` may do everything, and `review` may also read. */
export type KeyRole = (typeof KEY_ROLES)[number];

export const GRANTS: Record<KeyRole, KeyRole[]> = {
  ingest: ['ingest'],
  read: ['read'],
  review: ['read', 'review'],
  admin: ['ingest', 'read', 'review', 'admin'],
};

/** One endpoint. The server's checks, the OpenAPI document and the typed client all come from this. */
export type Route = {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With `:name` for each of `params`. */
  path: string;
  summary: string;
  role: KeyRole;
  params?: z.ZodObject;
  /** Values arrive as text, so numbers need `z.coerce`. */
  query?: z.ZodObject;
  /** The query parameters that `query` does not name are a `Filter`. */
  filter?: true;
  /** JSON, or the bytes of a file. */
  body?: z.ZodType | 'file';
  /** JSON, or a download. */
  response: z.ZodType | 'file';
};

/** What a handler is given, checked. */
export type RouteInput<R extends Route> = {
  params: z.output<R['params']>;
  query: z.output<R['query']>;
  filter: Filter;
  body: R['body'] extends 'file' ? ReadableStream<Uint8Array> : z.output<R['body']>;
};

/** What a client gives. */
export type RouteArguments<R extends Route> = (R['params'] extends z.ZodType
  ? { params: z.output<R['params']> }
  : unknown) &
  (R['query'] extends z.ZodType ? { query?: Partial<z.output<R['query']>> } : unknown) &
  (R['filter'] extends true ? { filter?: Filter } : unknown) &
  (R['body'] extends 'file'
    ? { body: Blob | ReadableStream<Uint8Array> | string }
    : R['body'] extends z.ZodType
      ? { body: z.input<R['body']> }
      : unknown) & { signal?: AbortSignal };

export type RouteOutput<R extends Route> = R['response'] extends 'file' ? Response : z.output<R['response']>;
