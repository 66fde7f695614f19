import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { jsonToProtobuf } from '../otlp/json.ts';
import { type Encoding, encodeExportReply, encodeStatus } from '../otlp/replies.ts';
import type { Signal } from '../otlp/schema.ts';
import type { Collector } from './collector.ts';
import { RETRY_AFTER_SECONDS } from './limits.ts';
import { discardBody, readBody } from './read-body.ts';
import { Refusal, toRefusal } from './refusal.ts';

type Env = { Bindings: HttpBindings };

const MEDIA_TYPES = { protobuf: 'application/x-protobuf', json: 'application/json' } as const;

// 503 and not 429 for overload, because Python's exporter discards the batch on 429.
const STATUSES = {
  malformed: { http: 400, grpc: 3 },
  'too-large': { http: 413, grpc: 8 },
  unsupported: { http: 415, grpc: 3 },
  unavailable: { http: 503, grpc: 14 },
} as const;

export function otlpHttpRoutes(collector: Collector): Hono<Env> {
  return new Hono<Env>()
    .post('/v1/traces', (c) => receive(c, collector, 'traces'))
    .post('/v1/logs', (c) => receive(c, collector, 'logs'))
    .post('/v1/metrics', async (c) => {
      // SDKs send metrics to the same endpoint by default, and would log an error every minute.
      await discardBody(c.env.incoming);
      const encoding = encodingOf(c) ?? 'json';
      return reply(200, encoding, encodeExportReply('traces', encoding, []));
    });
}

async function receive(c: Context<Env>, collector: Collector, signal: Signal): Promise<Response> {
  const encoding = encodingOf(c);
  try {
    if (!encoding) throw new Refusal('unsupported', `Content-Type must be ${Object.values(MEDIA_TYPES).join(' or ')}`);
    const rejections = await collector.receive(signal, async (memory) => {
      const body = await readBody(c.env.incoming, memory);
      return encoding === 'json' ? jsonToProtobuf(signal, decoder.decode(body)) : { request: body, rejections: [] };
    });
    return reply(200, encoding, encodeExportReply(signal, encoding, rejections));
  } catch (error) {
    const { kind, message } = toRefusal(error);
    await discardBody(c.env.incoming);
    return reply(
      STATUSES[kind].http,
      encoding ?? 'json',
      encodeStatus(encoding ?? 'json', STATUSES[kind].grpc, message),
    );
  }
}

const decoder = new TextDecoder();

function encodingOf(c: Context<Env>): Encoding | undefined {
  const type = c.env.incoming.headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  if (type === MEDIA_TYPES.json) return 'json';
  return type === MEDIA_TYPES.protobuf || type === 'application/protobuf' ? 'protobuf' : undefined;
}

function reply(status: number, encoding: Encoding, body: Uint8Array | string): Response {
  const headers = {
    'content-type': MEDIA_TYPES[encoding],
    ...(status === 503 && { 'retry-after': `${RETRY_AFTER_SECONDS}` }),
  };
  return new Response(body, { status, headers });
}
