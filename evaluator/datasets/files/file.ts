import { UserError } from '../../../model/errors.ts';
import { cleanText } from '../../../model/text.ts';
import type { Rows } from '../row.ts';
import { jsonRows } from './json.ts';
import { peek } from './peek.ts';

/** `path` is given for a file on disk, of which Parquet can then read one part at a time. */
export type DatasetFile = { name: string; bytes: AsyncIterable<Uint8Array>; path?: string };

const CHUNK_BYTES = 2 ** 16;

const REFUSED: [RegExp, string][] = [
  [/^(?:504b0304|d0cf11e0)/, 'a workbook or a zip archive. Save the sheet as "CSV UTF-8"'],
  [/^1f8b/, 'compressed with gzip. Unpack it first'],
];

/** The rows of a file of any kind. Its content tells the kind, since a pipe or an upload may have no name. */
export async function* fileRows({ name, bytes, path }: DatasetFile): Rows {
  const source = inChunks(bytes);
  try {
    const { head, whole } = await peek(source, 4);
    const magic = Buffer.concat(head).subarray(0, 4);
    if (magic.toString() === 'PAR1')
      return yield* (await import('./parquet.ts')).parquetRows({ name, bytes: whole, path });
    const refusal = REFUSED.find(([pattern]) => pattern.test(magic.toString('hex')));
    if (refusal) throw new UserError(`${name} is ${refusal[1]}.`, 415);

    const text = await peek(decode(whole, name), CHUNK_BYTES);
    const start = text.head.join('');
    if (start.trim() === '' && start.length < CHUNK_BYTES) throw new UserError(`${name} is empty.`);
    if (isJson(start, name)) yield* jsonRows(text.whole, name);
    else yield* (await import('./csv.ts')).csvRows(text.whole, start, name);
  } finally {
    await source.return();
  }
}

function isJson(start: string, name: string): boolean {
  if (/\.(?:jsonl?|ndjson)$/i.test(name) || /^\s*(?:\{|\[\s*[{"])/.test(start)) return true;
  return !/\.[ct]sv$/i.test(name) && /^\s*(?:\[|\/[/*])/.test(start);
}

/** One huge chunk, as of an upload, would otherwise become one huge batch of rows. */
async function* inChunks(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) yield chunk.subarray(at, at + CHUNK_BYTES);
  }
}

export async function* decode(bytes: AsyncIterable<Uint8Array> | Uint8Array[], name: string): AsyncIterable<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const text = (chunk?: Uint8Array): string => {
    try {
      return cleanText(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw new UserError(`${name} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").`, 415);
    }
  };
  for await (const chunk of bytes) yield text(chunk);
  yield text();
}
