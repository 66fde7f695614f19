import { buffer } from 'node:stream/consumers';
import { type AsyncBuffer, asyncBufferFromFile, parquetMetadataAsync, parquetSchema } from 'hyparquet';
import { UserError } from '../../../model/errors.ts';
import { messageOf } from '../../../model/text.ts';
import { type Origin, type Rows, rowOf } from '../row.ts';
import type { DatasetFile } from './file.ts';
import { columnReader } from './parquet-column.ts';

const BATCH_ROWS = 500;

export async function* parquetRows({ name, bytes, path }: DatasetFile): Rows {
  // The schema is at the end, so a file that can only be streamed is held whole, still compressed.
  const file = path ? await asyncBufferFromFile(path) : inMemory(await buffer(bytes));
  const origin: Origin = { name, unit: 'row' };
  let at = 0;
  try {
    const metadata = await parquetMetadataAsync(file, { geoparquet: false });
    const columns = parquetSchema(metadata).children.filter(
      ({ element }) => !/^__index_level_\d+__$/.test(element.name),
    );
    for (const group of metadata.row_groups) {
      const readers = columns.map((column) => columnReader(file, metadata.schema, column, group));
      for (let left = Number(group.num_rows); left > 0 && columns.length > 0; left -= BATCH_ROWS) {
        const length = Math.min(left, BATCH_ROWS);
        const cells: unknown[][] = [];
        for (const read of readers) cells.push(await read(length));
        yield Array.from({ length }, (_, row) => {
          const entries = columns.map(({ element }, column) => [element.name, cells[column]?.[row]]);
          return rowOf(Object.fromEntries(entries), origin, ++at);
        });
      }
    }
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    const place = at > 0 ? ` after row ${at}` : '';
    throw new UserError(`${name} is damaged or cut short${place}: ${messageOf(cause)}`, 400, { cause });
  }
}

function inMemory(bytes: Buffer): AsyncBuffer {
  return { byteLength: bytes.length, slice: (start, end) => new Uint8Array(bytes.subarray(start, end)).buffer };
}
