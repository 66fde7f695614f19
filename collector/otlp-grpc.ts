import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerHttp2Stream } from 'node:http2';
import { cutText } from '../model/text.ts';
import { encodeExportReply, encodeRetryInfo, encodeRetryStatus } from '../otlp/replies.ts';
import type { Signal } from '../otlp/schema.ts';
import type { Collector } from './collector.ts';
import { RETRY_AFTER_SECONDS } from './limits.ts';
import type { Reservation } from './memory-budget.ts';
import { checkSize, decompress, discardBody, readBody } from './read-body.ts';
import { Refusal, STATUSES, toRefusal } from './refusal.ts';

// Unary gRPC on plain HTTP/2. A gRPC library buffers each message whole before its handler runs, so no budget could
// bound what many streams hold.

export type StreamListener = (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => void;

const METHODS = new Map<string | undefined, Signal | 'metrics'>([
  ['/opentelemetry.proto.collector.trace.v1.TraceService/Export', 'traces'],
  ['/opentelemetry.proto.collector.logs.v1.LogsService/Export', 'logs'],
  ['/opentelemetry.proto.collector.metrics.v1.MetricsService/Export', 'metrics'],
]);

/** A message follows one byte that says whether it is compressed, and four that give its length. */
const PREFIX_BYTES = 5;
const UNIMPLEMENTED = 12;
const HEADERS = { ':status': 200, 'content-type': 'application/grpc', 'grpc-accept-encoding': 'identity,gzip,deflate' };

/** Rejects with a `Refusal` if the sender may not send. */
export type Admit = (headers: IncomingHttpHeaders) => Promise<unknown>;

export function otlpGrpcListener(collector: Collector, admit: Admit): StreamListener {
  return (stream, headers) => {
    // A reset stream also closes, which ends whatever reads it.
    stream.on('error', () => {});
    exportCall(collector, admit, stream, headers).catch(() => stream.destroy());
  };
}

async function exportCall(
  collector: Collector,
  admit: Admit,
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
): Promise<void> {
  if (!headers['content-type']?.startsWith('application/grpc')) {
    return fail(stream, { ':status': 415, ...status(UNIMPLEMENTED, 'this port takes only gRPC') });
  }
  const signal = METHODS.get(headers[':path']);
  if (!signal) return fail(stream, status(UNIMPLEMENTED, `there is no method ${headers[':path']}`));
  try {
    await admit(headers);
    if (signal === 'metrics') return await discardBody(stream).then(() => succeed(stream, new Uint8Array()));
    const rejections = await collector.receive(signal, async (memory) => {
      const body = await readBody(stream, memory, PREFIX_BYTES);
      return { request: unframe(body, headers['grpc-encoding']?.toString(), memory), rejections: [] };
    });
    succeed(stream, encodeExportReply(signal, 'protobuf', rejections));
  } catch (error) {
    fail(stream, refusalStatus(toRefusal(error)));
  }
}

function unframe(body: Buffer, encoding: string | undefined, memory: Reservation): Buffer {
  const length = body.length < PREFIX_BYTES ? 0 : body.readUInt32BE(1);
  checkSize(length);
  if (body.length !== PREFIX_BYTES + length) throw new Refusal('malformed', 'the call must hold one whole message');
  return decompress(body.subarray(PREFIX_BYTES), body[0] ? encoding : undefined, memory);
}

function succeed(stream: ServerHttp2Stream, reply: Uint8Array | string): void {
  const framed = Buffer.concat([Buffer.alloc(PREFIX_BYTES), Buffer.from(reply)]);
  framed.writeUInt32BE(framed.length - PREFIX_BYTES, 1);
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 })).end(framed);
}

function fail(stream: ServerHttp2Stream, trailers: OutgoingHttpHeaders): void {
  stream.respond({ ...HEADERS, ...trailers }, { endStream: true });
  // Once the status has gone out, this tells the sender to stop uploading.
  setImmediate(() => stream.resume().close());
}

function refusalStatus({ kind, message }: Refusal): OutgoingHttpHeaders {
  const code = STATUSES[kind].grpc;
  if (kind !== 'unavailable') return status(code, message);
  return {
    ...status(code, message),
    // Go and Java read the first, and Python the second.
    'grpc-status-details-bin': encodeRetryStatus(code, message, RETRY_AFTER_SECONDS).toString('base64'),
    'google.rpc.retryinfo-bin': encodeRetryInfo(RETRY_AFTER_SECONDS).toString('base64'),
  };
}

function status(code: number, message: string): OutgoingHttpHeaders {
  return { 'grpc-status': code, 'grpc-message': encodeURI(cutText(message, 500).toWellFormed()) };
}
