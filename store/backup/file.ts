import { pipeline, Readable } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { UserError } from '../../model/errors.ts';
import { parseJson } from '../../model/json.ts';

// A backup is gzipped text: a signature, a manifest, and each table's rows in chunks, in the text format of `COPY`.
// A line before the manifest and before each chunk gives its length, and a length of 0 ends a table.

const SIGNATURE = 'tracegrade backup 1\n';
const LENGTH_DIGITS = 10;

const manifestSchema = z.object({
  migrations: z.array(z.string()).min(1),
  partitions: z.array(z.iso.date()),
  tables: z.array(z.object({ name: z.string(), columns: z.array(z.string()) })),
});
export type Manifest = z.infer<typeof manifestSchema>;

export type Backup = {
  manifest: Manifest;
  /** Called once for each of the manifest's tables, in order. */
  rowsOf(table: string): AsyncIterable<Buffer>;
};

export function encodeBackup({ manifest, rowsOf }: Backup): AsyncIterable<Buffer> {
  const framed = (chunk: Buffer): Buffer[] => [Buffer.from(`${String(chunk.length).padStart(LENGTH_DIGITS)}\n`), chunk];
  async function* pieces(): AsyncIterable<Buffer> {
    yield Buffer.from(SIGNATURE);
    yield* framed(Buffer.from(`${JSON.stringify(manifest)}\n`));
    for (const { name } of manifest.tables) {
      for await (const chunk of rowsOf(name)) yield* framed(chunk);
      yield* framed(Buffer.alloc(0));
    }
  }
  // A failure reaches whoever reads the result.
  return pipeline(
    Readable.from(pieces(), { objectMode: false }),
    createGzip({ level: 1, chunkSize: 2 ** 18 }),
    () => {},
  );
}

/** The rows of the last table end only once the whole file has passed its checksum. `name` is for messages. */
export async function decodeBackup(file: Readable, name: string): Promise<Backup> {
  const source = pipeline(file, createGunzip({ chunkSize: 2 ** 18 }), () => {})[Symbol.asyncIterator]();
  let fault = 'is not a tracegrade backup, or is damaged';
  const refuse = (): never => {
    throw new UserError(`${name} ${fault}`);
  };
  const next = (): Promise<IteratorResult<Buffer>> =>
    source
      .next()
      .catch((error: NodeJS.ErrnoException) => (error.code?.startsWith('Z_') ? refuse() : Promise.reject(error)));

  let rest: Buffer = Buffer.alloc(0);
  const read = async (length: number): Promise<Buffer> => {
    const pieces = [rest];
    for (let size = rest.length; size < length; ) {
      const { done, value } = await next();
      if (done) refuse();
      pieces.push(value);
      size += value.length;
    }
    const joined = pieces.length > 1 ? Buffer.concat(pieces) : rest;
    rest = joined.subarray(length);
    return joined.subarray(0, length);
  };
  const readChunk = async (): Promise<Buffer> => {
    const line = String(await read(LENGTH_DIGITS + 1));
    return /^ *\d+\n$/.test(line) ? read(Number(line)) : refuse();
  };

  if (String(await read(SIGNATURE.length)) !== SIGNATURE) refuse();
  fault = 'is cut short or damaged';
  const manifest = manifestSchema.safeParse(parseJson(String(await readChunk()))).data ?? refuse();
  return {
    manifest,
    async *rowsOf(table) {
      for (let chunk = await readChunk(); chunk.length > 0; chunk = await readChunk()) yield chunk;
      if (table === manifest.tables.at(-1)?.name && (rest.length > 0 || !(await next()).done)) refuse();
    },
  };
}
