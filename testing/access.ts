import { once } from 'node:events';
import { request } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { createClient } from '../model/api/client.ts';
import { KEY_ROLES } from '../model/api/route.ts';
import { encodeRequest } from '../otlp/json.ts';
import { flowSpans, newId, otlpJson } from './spans.ts';

export const bearer = (key) => ({ authorization: `Bearer ${key}` });

export async function makeKey(server, role, name = `${role}-${newId(4)}`) {
  return createClient(server.owner).createKey({ body: { name, role } });
}

/** A key of each role, by role. */
export async function makeKeys(server) {
  const made = await Promise.all(KEY_ROLES.map((role) => makeKey(server, role)));
  return Object.fromEntries(made.map(({ role, key }) => [role, key]));
}

/** Unlike `fetch`, this sends any Host, Origin or Cookie header. `call` is such as `GET /api/status`. */
export async function ask({ url, ca }, call, headers = {}, body = undefined) {
  const [method, path] = call.split(' ');
  const options = { method, path, ca, headers: { 'content-type': 'application/json', ...headers } };
  const [response] = await once((ca ? tlsRequest : request)(url, options).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export const statusOf = async (...call) => (await ask(...call)).status;

/** Exports spans over gRPC, and gives the status code. */
export function grpcCode({ grpcPort, ca }, headers = {}, spans = flowSpans()) {
  const client = new Client(`localhost:${grpcPort}`, ca ? credentials.createSsl(ca) : credentials.createInsecure());
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  const method = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
  const raw = (bytes) => bytes;
  const { request: message } = encodeRequest('traces', otlpJson(spans));
  return new Promise((resolve) => {
    client.makeUnaryRequest(method, raw, raw, message, metadata, (error) => resolve(error?.code ?? 0));
  }).finally(() => client.close());
}
