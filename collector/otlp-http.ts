import { type Context, Hono } from 'hono';
import { jsonToProtobuf } from '../otlp/json.ts';
import { encodeExportReply } from '../otlp/replies.ts';
import type { Signal } from '../otlp/schema.ts';
import type { Collector } from './collector.ts';
import { answer, bodyOf, type Env, reply } from './http.ts';
import { discardBody } from './read-body.ts';

export function otlpHttpRoutes(collector: Collector): Hono<Env> {
  return (
    new Hono<Env>()
      .post('/v1/traces', (c) => receiveOtlp(c, collector, 'traces'))
      // LangSmith's clients add this prefix to their endpoint.
      .post('/otel/v1/traces', (c) => receiveOtlp(c, collector, 'traces'))
      .post('/v1/logs', (c) => receiveOtlp(c, collector, 'logs'))
      .post('/v1/metrics', (c) =>
        // SDKs send metrics to the same endpoint by default, and would log an error every minute.
        answer(c, ['protobuf', 'json'], async (encoding) => {
          await discardBody(c.env.incoming);
          return reply(200, encoding, encodeExportReply('traces', encoding, []));
        }),
      )
  );
}

export function receiveOtlp(c: Context<Env>, collector: Collector, signal: Signal): Promise<Response> {
  return answer(c, ['protobuf', 'json'], async (encoding) => {
    const rejections = await collector.receive(signal, async (memory) => {
      const body = await bodyOf(c, memory);
      return encoding === 'json' ? jsonToProtobuf(signal, body, memory.buffer) : { request: body, rejections: [] };
    });
    return reply(200, encoding, encodeExportReply(signal, encoding, rejections));
  });
}
