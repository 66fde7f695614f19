import type { Json, JsonObject } from '../../model/json.ts';

/** The names of each column, without case, spaces or underscores. Of several in one row, the earliest is read. */
const NAMES = {
  id: ['testcaseid', 'evalcaseid', 'customid', 'id'],
  prompt: ['prompt'],
  response: ['response', 'actualoutput'],
  responses: ['responses'],
  reference: ['reference', 'groundtruth', 'expectedoutput'],
  context: ['context', 'contexts', 'retrievedcontexts', 'retrievalcontext'],
  history: ['conversationhistory', 'history'],
  events: ['intermediateevents'],
  system: ['systeminstruction', 'instruction', 'systemprompt'],
  session: ['sessioninputs'],
  input: ['input'],
  output: ['output'],
  request: ['request'],
  tools: ['tools'],
  settings: ['requestsettings'],
  error: ['error'],
  finishReason: ['finishreason'],
  traceIds: ['traceids'],
  extra: ['extra'],
};

export type Column = keyof typeof NAMES;

/** These mean the prompt only in a row that has nothing else to ask. */
const PROMPT_STAND_INS = ['userinput', 'question', 'query', 'source'];

/** Columns that stay in `extra`, where metrics look for them by these names. */
const KEPT = new Map(
  ['agent_data', 'agent_info', 'predicted_trajectory', 'reference_trajectory', 'rubric_groups'].map((name) => [
    plain(name),
    name,
  ]),
);

/** Any of these makes an object a row. Without them it is a flow's own argument. */
const TELLING: Column[] = ['prompt', 'response', 'responses', 'reference', 'input', 'output', 'request', 'events'];

const COLUMNS = new Map(
  Object.entries(NAMES).flatMap(([column, names]) => names.map((name) => [name, column as Column] as const)),
);

export function plain(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

export function columnNamed(name: string): Column | undefined {
  return COLUMNS.get(plain(name));
}

/** Whether a name may hold the words of a case: a header needs one. */
export function isTelling(name: string): boolean {
  const column = columnNamed(name);
  return column
    ? TELLING.includes(column)
    : KEPT.has(plain(name)) || [...PROMPT_STAND_INS, 'messages'].includes(plain(name));
}

/** Which key holds each column, and the other keys with their names in `extra`. */
type Layout = { keys: string[]; known: [Column, string][]; others: [string, string][]; isRow: boolean };

function layoutOf(keys: string[]): Layout {
  const names = keys.map(plain);
  const find = (wanted: string[]): string | undefined =>
    keys[wanted.map((name) => names.indexOf(name)).find((at) => at >= 0) ?? -1];
  const known = new Map<Column, string>();
  const claim = (column: Column, key: string | undefined): unknown => key !== undefined && known.set(column, key);
  for (const [column, wanted] of Object.entries(NAMES)) claim(column as Column, find(wanted));
  const lacks = (...columns: Column[]): boolean => !columns.some((column) => known.has(column));
  const isRow = !lacks(...TELLING) || names.some((name) => KEPT.has(name));
  if (lacks('prompt', 'input', 'request')) claim('prompt', find(PROMPT_STAND_INS));
  // Alone, an answer could as well be the reference.
  if (lacks('response', 'output') && known.has('reference')) claim('response', find(['answer']));
  const taken = new Set(known.values());
  const others = keys.filter((key) => !taken.has(key));
  return { keys, isRow, known: [...known], others: others.map((key) => [key, KEPT.get(plain(key)) ?? key]) };
}

export type Cells = Partial<Record<Column, Json>>;

// A file has few layouts, and nearly every row has that of the one before.
const recent: Layout[] = [];

/** Sorts a row into known columns and the rest. Gives `undefined` for an object that is not a row. */
export function cellsOf(row: JsonObject): { cells: Cells; others: [string, Json][] } | undefined {
  const keys = Object.keys(row);
  let layout = recent.find((seen) => seen.keys.length === keys.length && seen.keys.every((key, i) => key === keys[i]));
  if (!layout) {
    layout = layoutOf(keys);
    if (recent.unshift(layout) > 16) recent.pop();
  }
  if (!layout.isRow) return undefined;
  const cells: Cells = {};
  for (const [column, key] of layout.known) cells[column] = row[key];
  return { cells, others: layout.others.map(([key, name]) => [name, row[key] ?? null]) };
}

/** The column that each name is read as, in a table with these names. */
export function columnsAmong(names: string[]): Map<string, Column> {
  return new Map(layoutOf(names).known.map(([column, name]) => [name, column]));
}
