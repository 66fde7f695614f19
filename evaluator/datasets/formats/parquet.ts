import type { SchemaElement } from 'hyparquet-writer';
import { type Json, jsonText } from '../../../model/json.ts';
import { columnNamed } from '../columns.ts';
import type { DatasetFormat } from './format.ts';
import { asTable, type Table, type TableColumn } from './table.ts';

const TYPES = {
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  json: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  integer: { type: 'INT64' },
  number: { type: 'DOUBLE' },
  boolean: { type: 'BOOLEAN' },
} satisfies Record<string, Omit<SchemaElement, 'name'>>;

type Kind = keyof typeof TYPES;

const BATCHES_PER_GROUP = 40;

function kindOf(value: Json): Kind {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'number';
  if (typeof value === 'object') return 'json';
  return typeof value === 'string' ? 'text' : 'boolean';
}

function typeOf({ name, kinds }: TableColumn<Kind>): Kind {
  // One picture among the prompts must not put quotes around all the others.
  if (columnNamed(name) && !['input', 'output', 'session_inputs'].includes(name)) return 'text';
  if (kinds.size < 2) return [...kinds][0] ?? 'text';
  return kinds.size === 2 && kinds.has('integer') && kinds.has('number') ? 'number' : 'json';
}

async function* write({ columns, batches }: Table<Kind>): AsyncIterable<Uint8Array> {
  const { ByteWriter, ParquetWriter } = await import('hyparquet-writer');
  const typed = columns.map((column) => ({ ...column, type: typeOf(column) }));
  const elements = typed.map(
    ({ name, type }): SchemaElement => ({ name, repetition_type: 'OPTIONAL', ...TYPES[type] }),
  );
  const schema = [{ name: 'root', num_children: columns.length }, ...elements];
  const writer = new ByteWriter();
  const parquet = new ParquetWriter({ writer, schema, statistics: false });
  function flush(): Uint8Array {
    const bytes = new Uint8Array(writer.getBuffer());
    writer.index = 0;
    return bytes;
  }
  let group: Json[][][] = [];
  async function writeGroup(): Promise<void> {
    const rows = group.flat();
    group = [];
    const columnData = typed.map(({ name, at, type }) => ({ name, data: rows.map((row) => cellOf(row[at], type)) }));
    await parquet.write({ columnData, rowGroupSize: rows.length });
  }
  for await (const rows of batches) {
    if (group.push(rows) < BATCHES_PER_GROUP) continue;
    await writeGroup();
    yield flush();
  }
  if (group.length > 0) await writeGroup();
  // Marked only for the footer, since the writer's own JSON encoding drops a key named `__proto__`.
  for (const [at, element] of elements.entries()) if (typed[at]?.type === 'json') element.converted_type = 'JSON';
  await parquet.finish();
  yield flush();
}

function cellOf(value: Json | undefined, type: Kind): unknown {
  if (value === undefined || value === null) return null;
  if (type === 'integer') return BigInt(value as number);
  if (type === 'json') return JSON.stringify(value);
  return type === 'text' ? jsonText(value) : value;
}

export const parquet: DatasetFormat = {
  name: 'parquet',
  extension: '.parquet',
  mediaType: 'application/vnd.apache.parquet',
  write: (batches) => asTable(batches, kindOf, write),
};
