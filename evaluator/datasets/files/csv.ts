import { type Json, parseJson } from '../../../model/json.ts';
import { type Column, columnNamed, columnsAmong, plain } from '../columns.ts';
import { unguarded } from '../csv-text.ts';
import { nested } from '../loose-json.ts';
import { faultAt, type Origin, type Row, type Rows } from '../row.ts';
import { findHeader } from './csv-header.ts';
import { CsvSplitter } from './csv-splitter.ts';

type Field = { name: string; index: number; read(cell: string): Json };

/** In these, text that looks like a list or an object is still what somebody said. */
const WORDS: (Column | undefined)[] = ['id', 'prompt', 'response', 'reference', 'system', 'error'];

const TYPED = /^(input|output)_json$/;

/** Reads a table whose text starts with `start`. Rows are numbered as a spreadsheet shows them. */
export async function* csvRows(text: AsyncIterable<string>, start: string, name: string): Rows {
  const header = findHeader(start, name);
  const origin: Origin = { name, unit: 'row', isCsv: true };
  const splitter = new CsvSplitter(header, origin);
  let fields: Field[] | undefined;
  let width = 0;

  function rowsOf(records: { cells: string[]; at: number }[]): Row[] {
    return records.flatMap(({ cells, at }) => {
      if (!fields) [fields, width] = [fieldsOf(cells, { origin, at }), cells.length];
      if (at === header.line || cells.every((cell) => cell.trim() === '')) return [];
      const flaw = flawIn(cells, width, header.delimiter);
      if (flaw) throw faultAt({ origin, at }, flaw);
      const entries = fields.map(({ name, index, read }) => [
        name,
        cells[index] ? read(unguarded(cells[index])) : null,
      ]);
      return { value: Object.fromEntries(entries), origin, at };
    });
  }

  let skip = header.offset;
  for await (const chunk of text) {
    yield rowsOf(splitter.push(chunk.slice(skip)));
    skip = Math.max(0, skip - chunk.length);
  }
  yield rowsOf(splitter.end());
}

function fieldsOf(header: string[], place: Omit<Row, 'value'>): Field[] {
  const names = header.map((cell) => unguarded(cell).trim());
  const columns = columnsAmong(names.map((name) => name.replace(TYPED, '$1')));
  const seen = new Set<string>();
  return names.flatMap((name, index): Field[] => {
    // pandas writes its index under no name, and calls it this after reading it back.
    if (name === '' || /^Unnamed: \d+$/.test(name)) return [];
    const key = columnNamed(name) ? plain(name) : name;
    if (seen.has(key)) throw faultAt(place, `two columns are named ${JSON.stringify(name)}.`);
    seen.add(key);
    const typed = TYPED.exec(name)?.[1];
    if (typed) return [{ name: typed, index, read: (cell) => parseJson(cell) ?? cell }];
    const column = columns.get(name);
    // In JSON, `{ question }` may be a flow's own argument. In a table it can only be the prompt.
    return [
      { name: column === 'prompt' ? column : name, index, read: WORDS.includes(column) ? (cell) => cell : nested },
    ];
  });
}

function flawIn(cells: string[], width: number, delimiter: string): string | undefined {
  if (cells.length > width && cells.slice(width).some((cell) => cell.trim())) {
    const advice = `Put text that holds ${JSON.stringify(delimiter)} in double quotes.`;
    return `there are ${cells.length} cells, but the header has ${width}. ${advice}`;
  }
  if (cells.length > 1 || width === 1) return undefined;
  return `there is 1 cell, but the header has ${width}. Put text that holds a line break in double quotes.`;
}
