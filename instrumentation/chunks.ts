import { StringDecoder } from 'node:string_decoder';
import type { Gatherer } from './call.ts';
import { MAX_VALUE_LENGTH } from './serialize.ts';

const MAX_CHUNKS = 10_000;

/** Joins chunks of text or bytes into one text, and keeps other chunks as a list. An endless stream is cut. */
export function gatherChunks(): Gatherer {
  const decoder = new StringDecoder();
  const chunks: unknown[] = [];
  let length = 0;
  let cut = 0;
  return {
    add(chunk): void {
      const item = chunk instanceof Uint8Array ? decoder.write(chunk) : chunk;
      const last = chunks.at(-1);
      if (length > MAX_VALUE_LENGTH || chunks.length >= MAX_CHUNKS) cut++;
      else if (typeof item === 'string' && typeof last === 'string') chunks[chunks.length - 1] = last + item;
      else chunks.push(item);
      if (typeof item === 'string') length += item.length;
    },
    result(): unknown {
      if (chunks.length === 1 && typeof chunks[0] === 'string') return chunks[0];
      return cut > 0 ? [...chunks, `[${cut} items cut]`] : chunks;
    },
  };
}
