import { UserError } from '../../../model/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../model/json.ts';
import type { RowResult } from '../../../model/run.ts';
import type { Score } from '../../../model/score.ts';
import { type FlatRow, flatRow } from '../../datasets/formats/flat-row.ts';
import { genkitRow } from '../../datasets/formats/genkit.ts';
import { asObject } from '../../messages/values.ts';

/** The run's metrics in order, each with the name that the user called it by. */
export type Evaluators = Map<string, string>;

type ResultFormat = {
  extension: string;
  mediaType: string;
  write(rows: AsyncIterable<RowResult>, evaluators: Evaluators): AsyncIterable<string>;
};

const CHUNK_CHARACTERS = 2 ** 16;
const ROW_FIELDS = ['testCaseId', 'input', 'output', 'error', 'context', 'reference', 'traceIds'];
const SCORE_FIELDS = ['score', 'status', 'rationale', 'error'];

const jsonLines = (shape: (row: RowResult, evaluators: Evaluators) => unknown): ResultFormat => ({
  extension: '.jsonl',
  mediaType: 'application/x-ndjson',
  write: (rows, evaluators) => inChunks(rows, (row) => `${JSON.stringify(shape(row, evaluators))}\n`),
});

const FORMATS: Record<string, ResultFormat> = {
  json: {
    extension: '.json',
    mediaType: 'application/json',
    async *write(rows, evaluators) {
      let count = 0;
      yield '[';
      yield* inChunks(rows, (row) => `${count++ > 0 ? ',' : ''}\n${JSON.stringify(genkitResult(row, evaluators))}`);
      yield '\n]\n';
    },
  },
  jsonl: jsonLines(genkitResult),
  csv: {
    extension: '.csv',
    mediaType: 'text/csv; charset=utf-8',
    async *write(rows, evaluators) {
      const { csvLines } = await import('../../datasets/csv-text.ts');
      const scoreColumns = [...evaluators.values()].flatMap((name) =>
        SCORE_FIELDS.map((field) => `${keyOf(name)}_${field}`),
      );
      yield csvLines([[...ROW_FIELDS, ...scoreColumns]]);
      yield* inChunks(rows, (row) => csvLines([csvCells(row, evaluators)]));
    },
  },
  table: jsonLines(tableRow),
};

export function resultFormat(name: string): ResultFormat {
  const format = Object.entries(FORMATS).find(([known]) => known === name.toLowerCase())?.[1];
  if (format) return format;
  throw new UserError(
    `Results have no format ${JSON.stringify(name)}. The formats are ${Object.keys(FORMATS).join(', ')}.`,
  );
}

async function* inChunks(rows: AsyncIterable<RowResult>, textOf: (row: RowResult) => string): AsyncIterable<string> {
  let chunk = '';
  for await (const row of rows) {
    chunk += textOf(row);
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

function keyOf(name: string): string {
  return `/evaluator/${name.trim().replace(/^\/?evaluator\//, '')}`;
}

/** Genkit's result row. `metric` and `version` are ours, and let two files be compared. */
function genkitResult({ evalCase, scores }: RowResult, evaluators: Evaluators): FlatRow {
  const metrics = scores.flatMap((score) => {
    const { metric, version } = score;
    const evaluator = keyOf(evaluators.get(metric) ?? metric);
    return genkitScores(score).map((entry) => ({ evaluator, ...entry, metric, version }));
  });
  return { ...genkitRow(evalCase), metrics };
}

function genkitScores(score: Score): FlatRow[] {
  const { details } = score;
  // A Genkit app's own scores go back as it gave them: several, or truth values, or words.
  if (Array.isArray(details) && details.length > 0 && details.every(isGenkitScore)) {
    return details.map(({ id, score: value, status, error, details: more }) => {
      return { scoreId: id, score: value, status, rationale: asObject(more).reasoning, error };
    });
  }
  if (score.status === 'failed') return [{ error: score.reason }];
  if (score.status !== 'scored') return [{ status: 'UNKNOWN', rationale: `Skipped: ${score.reason}` }];
  const status = score.passed === undefined ? undefined : score.passed ? 'PASS' : 'FAIL';
  return [{ score: score.value, status, rationale: score.explanation }];
}

function isGenkitScore(value: Json): value is JsonObject {
  return isObject(value) && Object.keys(value).every((key) => ['id', 'details', ...SCORE_FIELDS].includes(key));
}

/** An evaluator's several scores share a cell, by their ids. */
function csvCells({ evalCase, scores }: RowResult, evaluators: Evaluators): (Json | undefined)[] {
  const row = genkitRow(evalCase);
  const scoreCells = [...evaluators.keys()].flatMap((name) => {
    const entries = scores.filter(({ metric }) => metric === name).flatMap(genkitScores);
    return SCORE_FIELDS.map((field) => {
      if (entries.length <= 1) return entries[0]?.[field];
      const given = entries.flatMap((entry, at) =>
        entry[field] === undefined ? [] : [[entry.scoreId ?? at, entry[field]]],
      );
      return given.length > 0 ? Object.fromEntries(given) : undefined;
    });
  });
  return [...ROW_FIELDS.map((field) => row[field]), ...scoreCells];
}

/** The dataset's own columns and a few for each metric, for a data frame. */
function tableRow({ evalCase, scores, inference }: RowResult): FlatRow {
  const row: FlatRow = { ...flatRow(evalCase), duration_ms: inference?.durationMs };
  for (const score of scores) {
    const { value = null, passed, explanation } = score.status === 'scored' ? score : {};
    const cells = {
      score: value,
      passed,
      explanation,
      ...(score.status !== 'scored' && { [score.status]: score.reason }),
    };
    for (const [name, cell] of Object.entries(cells)) row[`${score.metric}/${name}`] = cell;
  }
  return row;
}
