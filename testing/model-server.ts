import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { JSONSchema7 } from '@ai-sdk/provider';
import type { Json } from '../model/json.ts';
import { type Completion, type Question, WIRES } from './model-wires.ts';

export type ModelCall = Question & { path: string; headers: IncomingHttpHeaders; body: Record<string, unknown> };

/** What the server does with a call: `json` or `text` is the model's answer, and `status` an HTTP response as it is. */
export type Scripted =
  | { json: Json }
  | Completion
  | { status: number; headers?: Record<string, string>; body?: Json }
  | 'silence'
  | 'hang-up';

export type ModelServer = {
  url: string;
  /** Points every provider at this server, with `TEST_KEY`. It chooses no judge. */
  env: Record<string, string>;
  /** Every call received, in order. */
  calls: ModelCall[];
  /** Scripts the next calls, one each. */
  next(...replies: Scripted[]): void;
  close(): Promise<void>;
};

export const TEST_KEY = 'secret-test-key-0123456789';

/**
 * A stand-in for OpenAI, Anthropic, Gemini, Vertex and any chat-completions server, on a free loopback port. A call
 * that neither `next` nor `respond` answers gets `exampleOf` its schema, the text `ok`, or a bag-of-words vector.
 *
 *     const server = await startModelServer();
 *     const models = createModels({ judge: 'openai/gpt-4o-mini' }, { env: server.env });
 */
export async function startModelServer(
  respond?: (call: ModelCall) => Scripted | undefined | Promise<Scripted | undefined>,
): Promise<ModelServer> {
  const calls: ModelCall[] = [];
  const script: Scripted[] = [];
  const server = createServer(async (request, response) => {
    const { url: path = '', headers } = request;
    const wire = WIRES.find((candidate) => candidate.path.test(path));
    // A client that was killed may have sent half a request.
    const body = (await json(request).catch(() => undefined)) as Record<string, unknown> | undefined;
    if (!wire || !body) return void response.writeHead(404).end();
    const call = { path, headers, body, ...wire.read(body as never) };
    calls.push(call);
    const reply =
      script.shift() ?? (await respond?.(call)) ?? (call.schema ? { json: exampleOf(call.schema) } : { text: 'ok' });
    if (reply === 'silence') return;
    if (reply === 'hang-up') return void request.socket.destroy();
    const sent =
      'status' in reply
        ? { body: { error: { message: `status ${reply.status}` } }, ...reply }
        : {
            status: 200,
            headers: {},
            body: wire.write('json' in reply ? { text: JSON.stringify(reply.json) } : reply, call),
          };
    response.writeHead(sent.status, { 'content-type': 'application/json', ...sent.headers });
    response.end(typeof sent.body === 'string' ? sent.body : JSON.stringify(sent.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    env: {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: TEST_KEY,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: TEST_KEY,
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: TEST_KEY,
      GOOGLE_VERTEX_BASE_URL: `${url}/v1/publishers/google`,
      GOOGLE_VERTEX_API_KEY: TEST_KEY,
      TRACEGRADE_COMPATIBLE_URL: `${url}/v1`,
      TRACEGRADE_COMPATIBLE_API_KEY: TEST_KEY,
    },
    calls,
    next: (...replies) => void script.push(...replies),
    async close() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** A value that fits a schema. It takes the first of each choice, which for most judged metrics is the best verdict. */
export function exampleOf(schema: JSONSchema7): Json {
  if (schema.enum) return schema.enum[0] as Json;
  if (schema.items) return [exampleOf(schema.items as JSONSchema7)];
  if (schema.type === 'string') return 'example';
  if (!schema.properties) return schema.type === 'boolean' ? true : 1;
  return Object.fromEntries(
    Object.entries(schema.properties).map(([key, field]) => [key, exampleOf(field as JSONSchema7)]),
  );
}
