import { UserError } from '../../model/errors.ts';
import { type Json, type JsonObject, parseJson } from '../../model/json.ts';
import { cutText, messageOf } from '../../model/text.ts';
import { errorText } from '../datasets/rows/exchange.ts';
import { untraced } from '../judge/loan.ts';
import { asObject, asText } from '../messages/values.ts';
import type { GenkitApp } from './genkit-app.ts';
import type { TargetCall, TargetReply } from './target.ts';

/** By key, such as `/flow/qa`. */
export async function listActions({ url }: GenkitApp): Promise<Map<string, JsonObject>> {
  const response = await fetch(`${url}/api/actions`).catch((error) =>
    Promise.reject(new UserError(unreachable(url, error))),
  );
  const actions = asObject(parseJson(await response.text()));
  if (actions.error) throw new UserError(`The Genkit app cannot list its actions: ${errorText(actions.error)}`);
  return new Map(Object.entries(actions).map(([key, action]) => [key, asObject(action)]));
}

type Call = Pick<TargetCall, 'label' | 'context' | 'signal' | 'onChunk'>;

/** An abort cancels the action in the app too. */
export async function runAction(
  { url }: GenkitApp,
  key: string,
  input: Json | undefined,
  call: Call,
): Promise<TargetReply> {
  const { label, context, signal, onChunk } = call;
  const post = (path: string, body: object, signal: AbortSignal): Promise<Response> => {
    const headers = { 'content-type': 'application/json' };
    return untraced(() => fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body), signal }));
  };
  let traceId: string | undefined;
  try {
    const request = { key, input, context, telemetryLabels: { batchRun: label } };
    const response = await post(`/api/runAction${onChunk ? '?stream=true' : ''}`, request, signal);
    traceId = response.headers.get('x-genkit-trace-id') ?? undefined;
    const text = onChunk && response.ok ? await afterChunks(response, onChunk) : await response.text();
    const { result, error, telemetry } = asObject(parseJson(text));
    traceId ??= asText(asObject(telemetry ?? asObject(error).details).traceId);
    if (error) return { traceId, error: errorText(error) };
    if (response.ok && telemetry) return { traceId, output: result };
    // Version 0.9 answers a failure with status 500 and the error itself.
    const failure = parseJson(text) ?? cutText(text, 500);
    return { traceId: asText(asObject(asObject(failure).details).traceId), error: errorText(failure) };
  } catch (error) {
    if (!signal.aborted) return { error: unreachable(url, error) };
    if (traceId) await post('/api/cancelAction', { traceId }, AbortSignal.timeout(2000)).catch(() => {});
    throw error;
  }
}

/** Each chunk ends in a newline, and the result does not. */
async function afterChunks({ body }: Response, onChunk: (chunk: Json) => void): Promise<string> {
  let rest = '';
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) onChunk(parseJson(line) ?? line);
  }
  return rest;
}

function unreachable(url: string, error: unknown): string {
  return `No answer from the Genkit app at ${url}: ${messageOf((error as Error).cause ?? error)}`;
}
