import { isObject, type Json, parseJson } from '../../model/json.ts';
import { cutText, messageOf } from '../../model/text.ts';
import { MAX_ROW_BYTES } from '../datasets/row.ts';
import { errorText } from '../datasets/rows/exchange.ts';
import { untraced } from '../judge/loan.ts';
import { answeredIn } from '../reconstruct/app-values.ts';
import type { HttpConfig } from './config.ts';
import { inputOf } from './input.ts';
import { startParentSpan } from './parent-span.ts';
import { spanSender } from './span-sender.ts';
import type { Target, TargetReply } from './target.ts';
import { fieldsOf, fillTemplate, valueAt } from './template.ts';
import type { Destination } from './traces.ts';

const DEFAULT_BODY = Object.fromEntries(
  ['input', 'prompt', 'history', 'system', 'session_inputs', 'context'].map((field) => [field, `{{${field}}}`]),
);

/** OpenTelemetry's SDKs export every 5 s. */
const TRACE_WAIT_MS = 7000;

/** An endpoint in any language. The app exports its own spans, which `traceparent` joins to a span of ours. */
export function httpTarget(name: string, config: HttpConfig, destination: Destination): Target {
  const { url, method = 'POST', body = DEFAULT_BODY, traceWaitMs = TRACE_WAIT_MS } = config;
  const send = spanSender(destination);
  const sending = new Set<Promise<void>>();
  let unsent: unknown;

  async function ask(request: Json | undefined, traceparent: string, signal: AbortSignal): Promise<TargetReply> {
    const headers = new Headers(config.headers);
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    headers.set('traceparent', traceparent);
    try {
      // A redirect could take the headers and the data to another host.
      const options = { method, headers, body: JSON.stringify(request), signal, redirect: 'manual' } as const;
      return await replyIn(await untraced(() => fetch(url, options)), config);
    } catch (error) {
      return { error: `No answer from ${new URL(url).origin}: ${messageOf((error as Error).cause ?? error)}` };
    }
  }

  return {
    name,
    type: 'flow',
    traceWaitMs: destination.temporary ? 0 : traceWaitMs,
    async run(evalCase, { label, context, signal }) {
      if (unsent) throw unsent;
      const request = fillTemplate(body, fieldsOf(evalCase, context));
      const span = startParentSpan(name, label, inputOf(evalCase));
      const asking = ask(request, span.traceparent, signal);
      // Sent even if the row is given up, or the app's trace would count as production traffic.
      const sent = asking
        .then((reply) => send(span.end(reply)))
        .catch((error) => {
          unsent ??= error;
        });
      sending.add(sent);
      void sent.then(() => sending.delete(sent));
      return { ...(await asking), traceId: span.traceId };
    },
    async close() {
      await Promise.all(sending);
      if (unsent) throw unsent;
    },
  };
}

async function replyIn(response: Response, { responsePath }: HttpConfig): Promise<TargetReply> {
  const text = await readText(response);
  if (!response.ok) return { error: `HTTP ${response.status} ${cutText(text.trim(), 500)}`.trim() };
  const type = response.headers.get('content-type') ?? '';
  if (type.startsWith('text/event-stream')) return replyInEvents(text, responsePath);
  const isJson = /json/i.test(type);
  const parsed = parseJson(text);
  if (isJson && parsed === undefined) return { error: `The response is not valid JSON: ${cutText(text, 500)}` };
  // A plain answer such as 42 is still text.
  const value = isJson || (typeof parsed === 'object' && responsePath) ? (parsed ?? null) : text;
  const output = responsePath ? valueAt(value, responsePath) : value;
  const answered = responsePath ? output !== undefined && output !== null : answeredIn(value);
  if (!answered && isObject(value) && value.error) return { error: errorText(value.error) };
  return output === undefined ? { error: `The response has no ${responsePath}: ${cutText(text, 500)}` } : { output };
}

/** Joins the pieces of text in server-sent events. */
function replyInEvents(text: string, responsePath: string | undefined): TargetReply {
  let output: string | undefined;
  for (const event of text.split(/\r?\n\r?\n/)) {
    const data = Array.from(event.matchAll(/^data: ?(.*)/gm), ([, line]) => line).join('\n');
    if (data === '' || data === '[DONE]') continue;
    const value = parseJson(data) ?? data;
    if (isObject(value) && value.error) return { error: errorText(value.error) };
    if (/^event: ?error$/m.test(event)) return { error: errorText(value) };
    const piece = responsePath
      ? valueAt(value, responsePath)
      : typeof value === 'object' || typeof value === 'string'
        ? value
        : data;
    if (typeof piece === 'string') output = (output ?? '') + piece;
  }
  if (output !== undefined) return { output };
  return { error: `No event has text ${responsePath ? `at ${responsePath}` : 'as its data; set responsePath'}.` };
}

async function readText({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_ROW_BYTES) throw new Error(`the response is over ${MAX_ROW_BYTES / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
