// pandas puts a million rows in one row group, and hyparquet decodes a group whole. This feeds it one page at a time.
import { createContext, runInContext } from 'node:vm';
import type {
  AsyncBuffer,
  ColumnMetaData,
  DataReader,
  DecodedArray,
  RowGroup,
  SchemaElement,
  SchemaTree,
} from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert, DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel, getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import { compressors } from 'hyparquet-compressors';

/** Values without the nulls, and the levels that say where nulls and lists are. A flat column has only values. */
type Leaf = { values: unknown[]; definitions: number[]; repetitions: number[] };
type Page = { values: ArrayLike<unknown>; definitions: ArrayLike<number>; repetitions: ArrayLike<number> };

const MAX_HEADER_BYTES = 2 ** 16;
const MAX_PAGE_BYTES = 2 ** 28;
const MAX_PAGE_VALUES = 2 ** 24;

/** Gives a function that reads the next rows of one column of a row group. */
export function columnReader(
  file: AsyncBuffer,
  schema: SchemaElement[],
  column: SchemaTree,
  group: RowGroup,
): (rows: number) => Promise<unknown[]> {
  const flat = isFlatColumn(getSchemaPath(schema, column.path));
  const leaves = group.columns.flatMap(({ meta_data: chunk }) => {
    if (chunk?.path_in_schema[0] !== column.element.name) return [];
    return {
      name: chunk.path_in_schema.join('.'),
      read: leafReader(file, chunk, getSchemaPath(schema, chunk.path_in_schema)),
    };
  });
  return async (rows) => {
    const parts = new Map();
    for (const { name, read } of leaves) {
      const { values, definitions, repetitions } = await read(rows);
      if (flat) return values;
      parts.set(name, { skipped: 0, data: [values], definitionLevels: definitions, repetitionLevels: repetitions });
    }
    return assembleColumn(column, parts, DEFAULT_PARSERS, 0, rows);
  };
}

function leafReader(file: AsyncBuffer, chunk: ColumnMetaData, path: SchemaTree[]): (rows: number) => Promise<Leaf> {
  const pages = pagesOf(file, chunk, path);
  const defined = getMaxDefinitionLevel(path);
  const flat = isFlatColumn(path);
  let page: Page = { values: [], definitions: [], repetitions: [] };
  let level = 0;
  let value = 0;
  return async (rows) => {
    const leaf: Leaf = { values: [], definitions: [], repetitions: [] };
    for (let begun = 0; ; level++) {
      // A list can go on in the next page.
      while (level >= Math.max(page.definitions.length, page.values.length)) {
        const next = await pages.next();
        if (next.done && begun < rows) throw new Error(`the column ${chunk.path_in_schema[0]} ends too soon`);
        if (next.done) return leaf;
        [page, level, value] = [next.value, 0, 0];
      }
      const repetition = page.repetitions[level] ?? 0;
      if (repetition === 0 && begun++ === rows) return leaf;
      const definition = page.definitions[level] ?? defined;
      if (definition === defined) leaf.values.push(page.values[value++]);
      if (flat) continue;
      leaf.definitions.push(definition);
      leaf.repetitions.push(repetition);
    }
  };
}

async function* pagesOf(file: AsyncBuffer, chunk: ColumnMetaData, schemaPath: SchemaTree[]): AsyncGenerator<Page> {
  const { element } = schemaPath.at(-1) as SchemaTree;
  const pathInSchema = chunk.path_in_schema;
  const decoder = { ...chunk, pathInSchema, element, schemaPath, compressors, parsers: DEFAULT_PARSERS };
  let offset = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const end = Math.min(offset + Number(chunk.total_compressed_size), file.byteLength);
  const take = async (length: number): Promise<DataReader> => ({
    view: new DataView(await file.slice(offset, Math.min(offset + length, end))),
    offset: 0,
  });
  let dictionary: DecodedArray = [];
  while (offset < end) {
    const start = await take(MAX_HEADER_BYTES);
    const header = parquetHeader(start);
    const { compressed_page_size: stored, uncompressed_page_size: size } = header;
    const { num_values = 0 } =
      header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
    if (!(stored >= 0 && size <= MAX_PAGE_BYTES && num_values <= MAX_PAGE_VALUES))
      throw new Error('a page has an impossible size');
    offset += start.offset;
    // A column of only nulls has an empty dictionary, which not every codec can unpack.
    if (num_values === 0) {
      offset += stored;
      continue;
    }
    const reader = await take(stored);
    const page = inTime(() => readPage(reader, header, decoder, dictionary, 0), size);
    const { data = [], definitionLevels = [], repetitionLevels = [] } = page;
    offset += stored;
    if (header.type === 'DICTIONARY_PAGE') dictionary = convert(data, decoder);
    else yield { values: data, definitions: definitionLevels, repetitions: repetitionLevels };
  }
}

const watched = createContext();

/** One damaged run length keeps the decoder in a loop for minutes, and only `vm` can end that. */
function inTime<Result>(decode: () => Result, bytes: number): Result {
  watched.decode = decode;
  try {
    return runInContext('decode()', watched, { timeout: 5000 + Math.ceil(Math.max(bytes, 0) / 500) });
  } catch (error) {
    const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw timedOut ? new Error('a page does not end') : error;
  } finally {
    watched.decode = undefined;
  }
}
