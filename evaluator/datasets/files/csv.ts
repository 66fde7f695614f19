import { type CsvError, parse } from 'csv-parse';
import { type Json, parseJson } from '../../../model/json.ts';
import { type Column, columnNamed, mayBeWords, plain } from '../columns.ts';
import { unguarded } from '../csv-text.ts';
import { nested } from '../loose-json.ts';
import { faultAt, MAX_ROW_BYTES, type Origin, type Row, type Rows } from '../row.ts';
import { findHeader } from './csv-header.ts';

type Field = { name: string; at: number; read(cell: string): Json };

/** In these, text that looks like a list or an object is still what somebody said. */
const WORDS: (Column | undefined)[] = ['id', 'prompt', 'response', 'reference', 'system', 'error'];

/** Reads a table whose text starts with `start`. Rows are numbered as a spreadsheet shows them. */
export async function* csvRows(text: AsyncIterable<string>, start: string, name: string): Rows {
  const { line, offset, delimiter, padded } = findHeader(start, name);
  const origin: Origin = { name, unit: 'row' };
  const parser = parse({
    delimiter,
    ltrim: padded,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: MAX_ROW_BYTES,
  });
  let records: string[][] = [];
  let header: { fields: Field[]; width: number } | undefined;
  let at = line - 1;
  let failure: Error | undefined;
  parser.on('data', (record) => records.push(record));
  const finished = new Promise<void>((resolve) => {
    parser.on('end', resolve).on('error', (error) => {
      failure = error;
      resolve();
    });
  });

  function take(): Row[] {
    const rows: Row[] = [];
    for (const cells of records) {
      at++;
      if (!header) header = { fields: fieldsOf(cells, { origin, at }), width: cells.length };
      else if (cells.some((cell) => cell.trim())) {
        const flaw = flawIn(cells, header.width, delimiter);
        if (flaw) throw faultAt({ origin, at }, flaw);
        const entries = header.fields.map(({ name, at, read }) => [
          name,
          cells[at] ? read(unguarded(cells[at])) : null,
        ]);
        rows.push({ value: Object.fromEntries(entries), origin, at });
      }
    }
    records = [];
    if (!failure) return rows;
    const tooLong = (failure as CsvError).code === 'CSV_MAX_RECORD_SIZE';
    throw faultAt(
      { origin, at: at + 1 },
      `a quote is not closed${tooLong ? ` within ${MAX_ROW_BYTES >> 20} MB` : ''}.`,
    );
  }

  let skip = offset;
  for await (const chunk of text) {
    await new Promise((resolve) => parser.write(chunk.slice(skip), resolve));
    skip = Math.max(0, skip - chunk.length);
    yield take();
  }
  parser.end();
  await finished;
  yield take();
}

function fieldsOf(header: string[], place: Omit<Row, 'value'>): Field[] {
  const seen = new Set<string>();
  return header.flatMap((cell, at): Field[] => {
    const name = unguarded(cell).trim();
    // pandas writes its index under no name, and calls it this after reading it back.
    if (name === '' || /^Unnamed: \d+$/.test(name)) return [];
    const column = columnNamed(name);
    const key = column ? plain(name) : name;
    if (seen.has(key)) throw faultAt(place, `two columns are named ${JSON.stringify(name)}.`);
    seen.add(key);
    const typed = /^(input|output)_json$/.exec(name)?.[1];
    if (typed) return [{ name: typed, at, read: (text) => parseJson(text) ?? (text === 'null' ? null : text) }];
    const isWords = WORDS.includes(column) || mayBeWords(name);
    return [{ name, at, read: isWords ? (text) => text : nested }];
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
