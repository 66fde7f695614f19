import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { type Encoding, encodeStatus } from '../otlp/replies.ts';
import { RETRY_AFTER_SECONDS } from './limits.ts';
import type { Reservation } from './memory-budget.ts';
import { checkSize, decompress, discardBody, readBody } from './read-body.ts';
import { Refusal, STATUSES, toRefusal } from './refusal.ts';

// What the receivers that speak HTTP share.

export type Env = {
  Bindings: HttpBindings;
  /** `presign` lets the sender of this request upload to an address without its key. */
  Variables: { presign(url: URL): void };
};

const MEDIA_TYPES = { protobuf: 'application/x-protobuf', json: 'application/json' } as const;

export async function bodyOf(c: Context<Env>, memory: Reservation): Promise<Buffer> {
  const { incoming } = c.env;
  checkSize(Number(incoming.headers['content-length']));
  return decompress(await readBody(incoming, memory), incoming.headers['content-encoding'], memory);
}

/**
 * Runs `handle` with the request's encoding, and answers whatever it throws as OTLP would. Insisting on the content
 * type also keeps web pages out, since a browser must ask before it sends either to another origin.
 */
export async function answer(
  c: Context<Env>,
  accepted: Encoding[],
  handle: (encoding: Encoding) => Promise<Response>,
): Promise<Response> {
  const encoding = encodingOf(c);
  try {
    if (encoding && accepted.includes(encoding)) return await handle(encoding);
    throw new Refusal('unsupported', `Content-Type must be ${accepted.map((name) => MEDIA_TYPES[name]).join(' or ')}`);
  } catch (error) {
    return refuse(c, error, encoding);
  }
}

export async function refuse(c: Context<Env>, error: unknown, encoding = encodingOf(c) ?? 'json'): Promise<Response> {
  const { kind, message } = toRefusal(error);
  await discardBody(c.env.incoming);
  return reply(STATUSES[kind].http, encoding, encodeStatus(encoding, STATUSES[kind].grpc, message));
}

export function reply(status: number, encoding: Encoding, body: Uint8Array | string): Response {
  const headers = {
    'content-type': MEDIA_TYPES[encoding],
    ...(status === 503 && { 'retry-after': `${RETRY_AFTER_SECONDS}` }),
  };
  return new Response(body, { status, headers });
}

function encodingOf(c: Context<Env>): Encoding | undefined {
  const type = c.env.incoming.headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  if (type === MEDIA_TYPES.json) return 'json';
  return type === MEDIA_TYPES.protobuf || type === 'application/protobuf' ? 'protobuf' : undefined;
}
