import type { Json } from '../../../model/json.ts';
import { nested } from '../loose-json.ts';
import type { DatasetFormat } from './format.ts';
import { asTable, type Table } from './table.ts';

/** Whether a cell gives the value back with its type. */
function fitsCell(value: Json): boolean {
  return typeof value === 'object' || (typeof value === 'string' && value !== '' && nested(value) === value);
}

async function* write({ columns, batches }: Table<boolean>): AsyncIterable<string> {
  const { csvLines } = await import('../csv-text.ts');
  const fields = columns.map(({ name, at, kinds }) => {
    // A flow must get its number back as a number.
    if ((name === 'input' || name === 'output') && kinds.has(false)) {
      return { name: `${name}_json`, at, cell: (value: Json) => JSON.stringify(value) };
    }
    // An empty cell means that there was no text at all.
    const empty = ['prompt', 'response', 'reference'].includes(name) ? { parts: [{ text: '' }] } : '';
    return { name, at, cell: (value: Json) => (value === '' ? empty : value) };
  });
  yield csvLines([fields.map(({ name }) => name)]);
  for await (const rows of batches) {
    yield csvLines(
      rows.map((row) =>
        fields.map(({ at, cell }) => (row[at] === undefined || row[at] === null ? null : cell(row[at]))),
      ),
    );
  }
}

export const csv: DatasetFormat = {
  name: 'csv',
  extension: '.csv',
  mediaType: 'text/csv; charset=utf-8',
  write: (batches) => asTable(batches, fitsCell, write),
};
