// Sends the workload to an OTLP/HTTP endpoint on this machine, retrying as an exporter does.
import { type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENCODINGS, type Encoding } from './encodings.ts';
import type { WorkloadSpan } from './workload.ts';

export type ExportRequest = { body: Buffer; contentType: string; spans: number };

export type SendOptions = {
  headers?: Record<string, string>;
  concurrency?: number;
  maxSeconds?: number;
  /** Also sends again when the connection fails, as it does while a server restarts. */
  reconnect?: boolean;
};

/** Only what was acknowledged is counted. */
export type Sent = { spans: number; bytes: number; retries: number; latenciesMs: number[]; seconds: number };

type Reply = { status?: number; retryAfter?: string; text: string };

export function encodeRequest(spans: WorkloadSpan[], encoding: Encoding = 'protobuf'): ExportRequest {
  const { encode, contentType } = ENCODINGS[encoding];
  return { body: encode(spans), contentType, spans: spans.length };
}

/** Sends until all requests are acknowledged or time is up. Encode them first to keep that out of the time. */
export async function send(
  url: string,
  requests: Iterable<ExportRequest>,
  { headers, concurrency = 4, maxSeconds = 600, reconnect = false }: SendOptions = {},
): Promise<Sent> {
  if (!/^(127(\.\d+){3}|localhost|\[::1\])$/.test(new URL(url).hostname)) {
    throw new Error(`load goes only to this machine, not to ${url}`);
  }
  const sent: Sent = { spans: 0, bytes: 0, retries: 0, latenciesMs: [], seconds: 0 };
  const queue = requests[Symbol.iterator]();
  const started = performance.now();
  const seconds = (): number => (performance.now() - started) / 1000;
  const unavailable = (error: Error): Reply => {
    if (!reconnect) throw error;
    return { status: 503, retryAfter: '0.1', text: error.message };
  };
  const connection = async (): Promise<void> => {
    for (let next = queue.next(); !next.done && seconds() < maxSeconds; ) {
      const { body, contentType, spans } = next.value;
      const postedAt = performance.now();
      const reply = await post(url, body, { 'content-type': contentType, ...headers }).catch(unavailable);
      if (reply.status === 200) {
        sent.latenciesMs.push(performance.now() - postedAt);
        sent.spans += spans;
        sent.bytes += body.length;
        next = queue.next();
      } else if (reply.status === 429 || reply.status === 503) {
        sent.retries++;
        await sleep(1000 * Number(reply.retryAfter ?? 1));
      } else throw new Error(`HTTP ${reply.status}: ${reply.text.slice(0, 300)}`);
    }
  };
  await Promise.all(Array.from({ length: concurrency }, connection));
  return { ...sent, seconds: seconds() };
}

// `fetch` would take several times the CPU, which the server under test needs.
async function post(url: string, body: Buffer, headers: Record<string, string>): Promise<Reply> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const call = request(url, { method: 'POST', headers, timeout: 120_000 }, resolve);
    call.on('timeout', () => call.destroy(new Error('no answer in 120 s')));
    call.on('error', reject).end(body);
  });
  const text = String(await buffer(response));
  return { status: response.statusCode, retryAfter: response.headers['retry-after'], text };
}
