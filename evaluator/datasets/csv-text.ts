import { stringify } from 'csv-stringify/sync';
import { type Json, jsonText } from '../../model/json.ts';

// Text that starts with apostrophes is guarded too, so that taking one away always restores it.
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])/;

/**
 * CSV lines for some rows, the header being a row like any other. Text that a spreadsheet would run as a formula
 * gets an apostrophe in front, which `unguarded` takes away. Lists and objects are written as JSON.
 */
export function csvLines(rows: (Json | undefined)[][]): string {
  return stringify(
    rows.map((row) => row.map(cellOf)),
    // Spreadsheets in many countries split at semicolons.
    { quoted_match: /[;\t\r]|^\s|\s$/ },
  );
}

function cellOf(value: Json | undefined): string {
  if (typeof value === 'string' && FORMULA.test(value)) return `'${value}`;
  return jsonText(value ?? '');
}

export function unguarded(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}
