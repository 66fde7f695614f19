import { DELIMITED, type Signal, VARINT } from './schema.ts';
import { tag, toBuffer, Writer } from './wire.ts';

export type Encoding = 'protobuf' | 'json';

/** An `Export…ServiceResponse`. With rejections it reports partial success, which senders log and do not retry. */
export function encodeExportReply(signal: Signal, encoding: Encoding, rejections: string[]): Uint8Array | string {
  const count = rejections.length;
  if (count === 0) return encoding === 'json' ? '{}' : new Uint8Array();
  const errorMessage = [...new Set(rejections)].slice(0, 5).join('; ');
  if (encoding === 'json') {
    const counted = signal === 'traces' ? 'rejectedSpans' : 'rejectedLogRecords';
    return JSON.stringify({ partialSuccess: { [counted]: String(count), errorMessage } });
  }
  return Writer.create().uint32(tag(1, DELIMITED)).bytes(numberAndText(count, errorMessage).finish()).finish();
}

/** A `google.rpc.Status`, the body of every failure. `code` is a gRPC status code. */
export function encodeStatus(encoding: Encoding, code: number, message: string): Uint8Array | string {
  return encoding === 'json' ? JSON.stringify({ code, message }) : numberAndText(code, message).finish();
}

/** A `google.rpc.RetryInfo`. */
export function encodeRetryInfo(seconds: number): Buffer {
  const duration = Writer.create().uint32(tag(1, VARINT)).uint32(seconds).finish();
  return toBuffer(Writer.create().uint32(tag(1, DELIMITED)).bytes(duration).finish());
}

/** A `google.rpc.Status` whose one detail says when to retry. */
export function encodeRetryStatus(code: number, message: string, seconds: number): Buffer {
  const detail = Writer.create().uint32(tag(1, DELIMITED)).string('type.googleapis.com/google.rpc.RetryInfo');
  detail.uint32(tag(2, DELIMITED)).bytes(encodeRetryInfo(seconds));
  return toBuffer(numberAndText(code, message).uint32(tag(3, DELIMITED)).bytes(detail.finish()).finish());
}

function numberAndText(number: number, text: string): Writer {
  return Writer.create().uint32(tag(1, VARINT)).uint32(number).uint32(tag(2, DELIMITED)).string(text.toWellFormed());
}
