import type { Readable } from 'node:stream';
import { unzipSync } from 'node:zlib';
import { messageOf } from '../model/text.ts';
import { MAX_BODY_BYTES, MAX_PAUSE_MS, MAX_UPLOAD_MS } from './limits.ts';
import type { Reservation } from './memory-budget.ts';
import { Refusal } from './refusal.ts';

const tooLarge = (): Refusal =>
  new Refusal('too-large', `the body is over ${MAX_BODY_BYTES / 2 ** 20} MiB, uncompressed; send smaller batches`);
const tooSlow = (): Refusal => new Refusal('unavailable', 'the body arrived too slowly');

/** Reads a body within the limits on size and time, and the memory budget. `framing` bytes do not count as size. */
export function readBody(source: Readable, memory: Reservation, framing = 0): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const deadline = performance.now() + MAX_UPLOAD_MS;
    const chunks: Buffer[] = [];
    let size = 0;
    const stop = (): Buffer[] => {
      clearTimeout(pause);
      source.off('data', collect).off('end', finish).off('close', cutOff);
      return chunks.splice(0);
    };
    const fail = (error: unknown): void => {
      stop();
      reject(error);
    };
    const finish = (): void => {
      const body = memory.buffer(size);
      let at = 0;
      for (const chunk of stop()) at += chunk.copy(body, at);
      resolve(body);
    };
    const cutOff = (): void => fail(new Refusal('unavailable', 'the connection closed before the body ended'));
    const collect = (chunk: Buffer): void => {
      try {
        size += chunk.length;
        if (size > MAX_BODY_BYTES + framing) throw tooLarge();
        if (performance.now() > deadline) throw tooSlow();
        // A chunk of one byte still costs an object.
        memory.grow(Math.max(chunk.length, 256));
        chunks.push(chunk);
        pause.refresh();
      } catch (error) {
        fail(error);
      }
    };
    const pause = setTimeout(() => fail(tooSlow()), MAX_PAUSE_MS);
    source.on('data', collect).on('end', finish).on('close', cutOff);
  });
}

/** Refuses a body by its announced size, before any of it is held. */
export function checkSize(bytes: number): void {
  if (bytes > MAX_BODY_BYTES) throw tooLarge();
}

/** Synchronous, so that however many requests are open, only one is ever inflated and not yet counted. */
export function decompress(body: Buffer, header: string | undefined, memory: Reservation): Buffer {
  const encoding = header?.trim().toLowerCase() || 'identity';
  if (encoding === 'identity' || encoding === 'none') return body;
  if (encoding !== 'gzip' && encoding !== 'deflate') {
    throw new Refusal('unsupported', `the compression must be gzip or deflate, not ${encoding}`);
  }
  if (body.length === 0) return body;
  const inflated = inflate(body);
  memory.grow(inflated.length);
  return inflated;
}

function inflate(body: Buffer): Buffer {
  try {
    return unzipSync(body, {
      maxOutputLength: MAX_BODY_BYTES,
      chunkSize: Math.min(2 ** 20, 2 ** 14 + body.length * 4),
    });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge();
    throw new Refusal('malformed', `cannot decompress the body: ${messageOf(error)}`);
  }
}

/** Throws away the rest of a refused body. A sender that is cut off while writing never sees the reason. */
export function discardBody(source: Readable): Promise<void> {
  return new Promise((resolve) => {
    if (source.readableEnded || source.destroyed) return resolve();
    const timer = setTimeout(resolve, 2000);
    const done = (): void => {
      clearTimeout(timer);
      resolve();
    };
    source.on('end', done).on('close', done).resume();
  });
}
