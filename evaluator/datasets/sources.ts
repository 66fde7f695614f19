import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { UserError } from '../../model/errors.ts';
import { messageOf } from '../../model/text.ts';
import { type DatasetFile, fileRows } from './files/file.ts';
import type { Rows } from './row.ts';

const REASONS = new Map([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'permission is denied'],
]);

/** The rows of a path, of `-` for standard input, or of an `https://`, `gs://` or `bq://` address. */
export async function* sourceRows(source: string, signal?: AbortSignal): Rows {
  const scheme = /^([a-z][a-z\d]+):\/\//i.exec(source)?.[1]?.toLowerCase();
  const name = shownSource(source);
  try {
    if (scheme === 'bq') yield* (await import('./google.ts')).tableRows(source);
    else yield* fileRows(await open(source, scheme, name, signal));
  } catch (error) {
    if (error instanceof UserError || signal?.aborted) throw error;
    throw unreadable(name, error, source);
  }
}

/** A signed address carries its secret in the query, which must stay out of messages. */
export function shownSource(source: string): string {
  return /^https?:\/\//i.test(source) ? source.replace(/(?<=\/\/)[^/]*@|[?#].*/gs, '') : source;
}

/** Says why a source cannot be read. `name` is how `source` may be shown. */
export function unreadable(name: string, error: unknown, source = name): UserError {
  const { code = '', cause } = error as NodeJS.ErrnoException;
  const reason = REASONS.get(code) ?? messageOf(cause ?? error).replaceAll(source, name);
  return new UserError(`Cannot read ${name}: ${reason.replace(/\.$/, '')}.`, 400, { cause: error });
}

async function open(
  source: string,
  scheme: string | undefined,
  name: string,
  signal?: AbortSignal,
): Promise<DatasetFile> {
  if (source === '-') return { name: 'Standard input', bytes: process.stdin };
  if (scheme === 'gs') return { name, bytes: await (await import('./google.ts')).objectBytes(source) };
  if (scheme === 'https' || scheme === 'http') {
    const response = await fetch(source, { signal });
    if (response.ok && response.body) return { name, bytes: response.body };
    await response.body?.cancel();
    throw new Error(`the server answered ${response.status} ${response.statusText}`);
  }
  if (scheme) throw new Error('a source is a path, "-", or an https://, gs:// or bq:// address');
  const path = (await stat(source)).isFile() ? source : undefined;
  return { name, bytes: createReadStream(source), path };
}
