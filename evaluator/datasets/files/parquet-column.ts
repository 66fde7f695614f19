// pandas puts a million rows in one row group, and hyparquet decodes a group whole. This feeds it a few pages at a time.
import type { AsyncBuffer, ColumnMetaData, RowGroup, SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { readColumn } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel, getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { compressors } from 'hyparquet-compressors';

/** Values without the nulls, and the levels that say where nulls and lists are. A flat column has only values. */
type Leaf = { values: unknown[]; definitions: number[]; repetitions: number[] };

const DICTIONARY_PAGE = 2;
const MAX_HEADER_BYTES = 2 ** 16;
const MAX_PAGE_BYTES = 2 ** 28;
const MAX_PAGE_VALUES = 2 ** 24;

/** Gives a function that reads the next rows of one column of a row group. */
export function columnReader(
  file: AsyncBuffer,
  schema: SchemaTree,
  column: SchemaTree,
  group: RowGroup,
): (rows: number) => Promise<unknown[]> {
  const leaves = group.columns.flatMap(({ meta_data: chunk }) => {
    if (chunk?.path_in_schema[0] !== column.element.name) return [];
    return { name: chunk.path_in_schema.join('.'), read: leafReader(file, chunk, pathTo(schema, chunk)) };
  });
  return async (rows) => {
    const parts = new Map();
    for (const { name, read } of leaves) {
      const { values, definitions, repetitions } = await read(rows);
      if (isFlatColumn([schema, column])) return values;
      parts.set(name, { skipped: 0, data: [values], definitionLevels: definitions, repetitionLevels: repetitions });
    }
    return assembleColumn(column, parts, DEFAULT_PARSERS, 0, rows);
  };
}

function pathTo(schema: SchemaTree, chunk: ColumnMetaData): SchemaTree[] {
  const elements = (tree: SchemaTree): SchemaTree['element'][] => [tree.element, ...tree.children.flatMap(elements)];
  return getSchemaPath(elements(schema), chunk.path_in_schema);
}

function leafReader(file: AsyncBuffer, chunk: ColumnMetaData, path: SchemaTree[]): (rows: number) => Promise<Leaf> {
  const pages = pagesOf(file, chunk, path);
  const defined = getMaxDefinitionLevel(path);
  const flat = isFlatColumn(path);
  let page: Leaf = { values: [], definitions: [], repetitions: [] };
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

async function* pagesOf(file: AsyncBuffer, chunk: ColumnMetaData, schemaPath: SchemaTree[]): AsyncGenerator<Leaf> {
  const { element } = schemaPath.at(-1) as SchemaTree;
  const decoder = { ...chunk, pathInSchema: chunk.path_in_schema, element, schemaPath, compressors };
  const everything = { groupStart: 0, selectStart: 0, selectEnd: Number.POSITIVE_INFINITY, groupRows: 0 };
  let offset = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const end = Math.min(offset + Number(chunk.total_compressed_size), file.byteLength);
  let dictionary = new Uint8Array();
  while (offset < end) {
    const start = { view: new DataView(await file.slice(offset, Math.min(offset + MAX_HEADER_BYTES, end))), offset: 0 };
    // Thrift numbers its fields: the type, the two sizes, and then the details of each type of page.
    const { field_1: type, field_2: size, field_3: stored, ...details } = deserializeTCompactProtocol(start);
    const count = (details.field_5 ?? details.field_7 ?? details.field_8)?.field_1;
    if (!(stored >= 0 && size <= MAX_PAGE_BYTES && count <= MAX_PAGE_VALUES)) throw new Error('a page is too large');
    const bytes = new Uint8Array(await file.slice(offset, offset + start.offset + stored));
    offset += start.offset + stored;
    if (type === DICTIONARY_PAGE) {
      dictionary = bytes;
      continue;
    }
    const view = new DataView(new Uint8Array(Buffer.concat([dictionary, bytes])).buffer);
    const page = readColumn({ view, offset: 0 }, everything, { ...decoder, parsers: DEFAULT_PARSERS });
    yield {
      values: Array.from(page.data[0] ?? []),
      definitions: Array.from(page.definitionLevels ?? []),
      repetitions: Array.from(page.repetitionLevels ?? []),
    };
  }
}
