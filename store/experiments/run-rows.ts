import { sql } from 'kysely';
import type { RunProgress } from '../../model/api/runs.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { allPages, jsonBatches, type Page, type PageQuery } from '../../model/pages.ts';
import type { RowResult } from '../../model/run.ts';
import { runCopies } from '../connection/copy.ts';
import { copyOf } from '../connection/copy-format.ts';
import type { Sql } from '../schema.ts';
import { hashOf, readPage } from './json-pages.ts';

type RowChoice = { failing?: boolean; unscored?: boolean };

const INPUT_COLUMNS = { run: 'uuid', position: 'int4', bytes: 'int4', body: 'text' } as const;
const ROW_COLUMNS = { ...INPUT_COLUMNS, scored: 'bool', failing: 'bool', id_hash: 'uuid' } as const;

/** Keeps the rows of a run that has no dataset, until it has finished. */
export async function putInputs(db: Sql, run: string, cases: EvalCase[]): Promise<void> {
  let position = 0;
  for await (const batch of jsonBatches(cases)) {
    const rows = batch.map(({ body }) => ({ run, position: position++, bytes: body.length, body }));
    await runCopies(db, [copyOf('run_inputs', INPUT_COLUMNS, rows)]);
  }
}

export function allInputs(db: Sql, run: string): AsyncIterable<EvalCase> {
  return allPages((page) => readPage(db, 'run_inputs', sql`run = ${run}`, page));
}

/** A row takes the place of an earlier one with its index. The transaction must hold the run's lease. */
export async function putRows(trx: Sql, run: string, reported: RunProgress['rows']): Promise<void> {
  if (reported.length === 0) return;
  const latest = new Map(reported.map((entry) => [entry.row.index, entry]));
  const rows = [...latest].map(([position, { row, scored }]) => {
    const body = JSON.stringify(row);
    return {
      run,
      position,
      scored,
      failing: isFailing(row),
      id_hash: hashOf(row.evalCase.id),
      bytes: body.length,
      body,
    };
  });
  const positions = [...latest.keys()];
  await sql`delete from run_rows where run = ${run} and position = any(${positions}::int[])
    and position between ${Math.min(...positions)} and ${Math.max(...positions)}`.execute(trx);
  await runCopies(trx, [copyOf('run_rows', ROW_COLUMNS, rows)]);
}

function isFailing({ evalCase, scores }: RowResult): boolean {
  const isBad = scores.some((score) =>
    score.status === 'scored' ? score.passed === false : score.status === 'failed',
  );
  return isBad || evalCase.error !== undefined;
}

export function readRows(db: Sql, run: string, query: PageQuery & RowChoice): Promise<Page<RowResult>> {
  const { failing = false, unscored = false } = query;
  return readPage(db, 'run_rows', sql`run = ${run} and (scored or ${unscored}) and (failing or not ${failing})`, query);
}

export function allRows(db: Sql, run: string): AsyncIterable<RowResult> {
  return allPages((page) => readRows(db, run, page));
}

/** A run's finished rows for some cases, by id. */
export async function rowsOfCases(db: Sql, run: string, ids: string[]): Promise<Map<string, RowResult>> {
  const { rows } = await sql<{ body: string }>`
    select body from unnest(${ids.map(hashOf)}::uuid[]) wanted (hash), lateral (
      select body from run_rows where run = ${run} and id_hash = wanted.hash and scored limit 1
    ) found`.execute(db);
  return new Map(rows.map(({ body }): RowResult => JSON.parse(body)).map((row) => [row.evalCase.id, row]));
}
