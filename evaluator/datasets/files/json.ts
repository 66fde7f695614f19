import { MAX_NESTING } from '../../../model/json.ts';
import { cutText, messageOf } from '../../../model/text.ts';
import { parseLoosely } from '../loose-json.ts';
import { faultAt, type Origin, type Row, type Rows } from '../row.ts';
import { JsonSplitter, type Piece } from './json-splitter.ts';
import { rowsWrappedIn } from './wrapped-rows.ts';

/** Reads JSON Lines, one list of any length, or one object that is a row or holds the rows. */
export async function* jsonRows(text: AsyncIterable<string>, name: string): Rows {
  const origin: Origin = { name, unit: 'line' };
  const splitter = new JsonSplitter(origin);
  // Until a second value comes, the first may be the whole file.
  let held: Piece[] = [];
  let lone = true;
  for await (const chunk of text) {
    held = held.concat(splitter.push(chunk));
    lone &&= held.length < 2;
    if (!lone) yield held.splice(0).map((piece) => parse(piece, origin));
  }
  held = held.concat(splitter.end());
  const rows = held.map((piece) => parse(piece, origin));
  const wrapped = lone && rows.length === 1 && !held[0]?.listed ? rowsWrappedIn(rows[0]?.value) : undefined;
  yield wrapped?.map((value, index) => ({ value, origin: { name, unit: 'row' }, at: index + 1 })) ?? rows;
}

function parse({ text, line: at }: Piece, origin: Origin): Row {
  const value = parseLoosely(text);
  if (value !== undefined) return { value, origin, at };
  try {
    JSON.parse(text);
  } catch (error) {
    throw faultAt({ origin, at }, `this is not JSON (${messageOf(error)}): ${cutText(text, 80).replace(/\s+/g, ' ')}`);
  }
  throw faultAt({ origin, at }, `a value nests deeper than ${MAX_NESTING} levels.`);
}
