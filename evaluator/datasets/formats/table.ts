import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../../model/errors.ts';
import { type EvalCase, emptyCase } from '../../../model/eval-case.ts';
import type { Json } from '../../../model/json.ts';
import { flatRow } from './flat-row.ts';

/** `kinds` are those that the writer's `kindOf` gave the column's values. */
export type TableColumn<Kind> = { name: string; at: number; kinds: Set<Kind> };

/** A row has each column's value at its `at`, and null or nothing where it has none. */
export type Table<Kind> = { columns: TableColumn<Kind>[]; batches: AsyncIterable<Json[][]> };

const MAX_COLUMNS = 2000;

/**
 * A table names its columns first, yet the last case may bring a new one. So the rows wait in a temporary file until
 * all have been seen, and `write` then gets them with their columns.
 */
export async function* asTable<Kind, Chunk>(
  cases: AsyncIterable<EvalCase[]>,
  kindOf: (value: Json) => Kind,
  write: (table: Table<Kind>) => AsyncIterable<Chunk>,
): AsyncIterable<Chunk> {
  const columns = new Map<string, TableColumn<Kind>>();
  const order = Object.keys(flatRow(emptyCase()));
  function cellsOf(evalCase: EvalCase): Json[] {
    const cells: Json[] = [];
    for (const [name, value] of Object.entries(flatRow(evalCase))) {
      if (value === undefined) continue;
      const column = columns.get(name) ?? { name, at: columns.size, kinds: new Set() };
      if (column.at >= MAX_COLUMNS) throw new UserError(`A table has at most ${MAX_COLUMNS} columns. Use JSON Lines.`);
      columns.set(name, column);
      if (value !== null) column.kinds.add(kindOf(value));
      cells[column.at] = value;
    }
    return cells;
  }
  cellsOf(emptyCase());

  const path = join(tmpdir(), `tracegrade-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    // Without a name, the file cannot outlive the process.
    await unlink(path);
    const lengths: number[] = [];
    for await (const batch of cases) {
      const bytes = Buffer.from(JSON.stringify(batch.map(cellsOf)));
      await file.appendFile(bytes);
      lengths.push(bytes.length);
    }
    async function* batches(): AsyncIterable<Json[][]> {
      let position = 0;
      for (const length of lengths) {
        const { buffer } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
        position += length;
        yield JSON.parse(buffer.toString());
      }
    }
    const rank = ({ name }: TableColumn<Kind>): number => (order.includes(name) ? order.indexOf(name) : order.length);
    yield* write({ columns: [...columns.values()].sort((a, b) => rank(a) - rank(b)), batches: batches() });
  } finally {
    await file.close();
  }
}
