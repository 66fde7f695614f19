import type { IncomingMessage } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { MAX_BODY_BYTES } from './limits.ts';
import type { Reservation } from './memory-budget.ts';
import { Refusal } from './refusal.ts';

const tooLarge = (): Refusal =>
  new Refusal('too-large', `the body is over ${MAX_BODY_BYTES / 2 ** 20} MiB, uncompressed; send smaller batches`);

/** Reads and decompresses a request's body, within the size limit and the memory budget. */
export function readBody(incoming: IncomingMessage, memory: Reservation): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    if (Number(incoming.headers['content-length']) > MAX_BODY_BYTES) throw tooLarge();
    const inflater = inflaterFor(incoming.headers['content-encoding']);
    const source: Readable = inflater ? incoming.pipe(inflater) : incoming;
    const chunks: Buffer[] = [];
    let size = 0;
    const fail = (error: unknown): void => {
      source.off('data', collect);
      incoming.unpipe();
      inflater?.destroy();
      chunks.length = 0;
      reject(error);
    };
    const collect = (chunk: Buffer): void => {
      try {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) throw tooLarge();
        memory.grow(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        fail(error);
      }
    };
    source.on('data', collect).on('end', () => resolve(Buffer.concat(chunks.splice(0), size)));
    incoming.on('error', () => fail(new Refusal('malformed', 'the connection closed before the body ended')));
    inflater?.on('error', ({ message }) => fail(new Refusal('malformed', `cannot decompress the body: ${message}`)));
  });
}

/** Throws away the rest of a refused body. A sender that is cut off while writing never sees the reason. */
export function discardBody(incoming: IncomingMessage): Promise<void> {
  return new Promise((resolve) => {
    if (incoming.complete || incoming.destroyed) return resolve();
    const timer = setTimeout(resolve, 2000);
    incoming.resume().on('close', () => {
      clearTimeout(timer);
      resolve();
    });
  });
}

function inflaterFor(header = 'identity'): Transform | undefined {
  const encoding = header.trim().toLowerCase();
  if (encoding === 'gzip' || encoding === 'deflate') return createUnzip({ chunkSize: 2 ** 18 });
  if (encoding === 'identity' || encoding === '' || encoding === 'none') return undefined;
  throw new Refusal('unsupported', `Content-Encoding must be gzip or deflate, not ${encoding}`);
}
