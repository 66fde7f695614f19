import { UserError } from '../../../model/errors.ts';
import { cutText } from '../../../model/text.ts';
import { columnNamed, isTelling } from '../columns.ts';

/** `line` counts from 1. `padded`: a space follows each separator, and is not part of the cell. */
export type Header = { line: number; offset: number; delimiter: string; padded: boolean };

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 30;

/** Finds the header by the names in it, since titles, notes or a row of group names may stand above it. */
export function findHeader(start: string, name: string): Header {
  const lines = start.split(/(?<=\n|\r(?!\n))/, MAX_TITLE_LINES);
  let best: (Header & { known: number; sure: boolean }) | undefined;
  let offset = 0;
  for (const [index, text] of lines.entries()) {
    // After a line of export details such as `Source,Helpdesk`, the search goes on.
    const settled = best?.sure && /[^\s,;]/.test(text);
    for (const delimiter of DELIMITERS) {
      const cells = text.split(delimiter);
      const names = cells.map((cell) => cell.replaceAll('"', '').replace(/_json\s*$/, ''));
      const known = names.filter((cell) => isTelling(cell) || columnNamed(cell)).length;
      if (!names.some(isTelling) || known <= (best?.known ?? 0)) continue;
      const padded = cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(' '));
      best = { line: index + 1, offset, delimiter, padded, known, sure: names.some(columnNamed) };
    }
    if (settled) break;
    offset += text.length;
  }
  if (best) return best;
  throw new UserError(
    `${name} is not JSON or Parquet, nor a table with a column named prompt, input, request or response. ` +
      `It starts with: ${JSON.stringify(cutText(start.trimStart().split(/[\r\n]/, 1)[0] ?? '', 120))}`,
  );
}
