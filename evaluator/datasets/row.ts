import { UserError } from '../../model/errors.ts';
import { type Json, MAX_NESTING } from '../../model/json.ts';
import { cleanText } from '../../model/text.ts';

/** Where rows come from, and whether they are counted in lines of text or in rows. */
export type Origin = { name: string; unit: 'line' | 'row'; isCsv?: boolean };

/** One record of a source, of any shape. `at` counts from 1. */
export type Row = { value: Json; origin: Origin; at: number };

/** Rows travel in batches, since awaiting each at every stage would cost more than reading it. */
export type Rows = AsyncIterable<Row[]>;

export const MAX_ROW_BYTES = 64 * 2 ** 20;

export function faultAt({ origin, at }: Omit<Row, 'value'>, cause: string): UserError {
  return new UserError(`${origin.name}, ${origin.unit} ${at}: ${cause}`);
}

/** A row from values in memory, which may hold dates, bytes, big integers and NaN. */
export function rowOf(value: unknown, origin: Origin, at: number): Row {
  const convert = (item: unknown, depth: number): Json => {
    if (typeof item === 'string') return cleanText(item);
    if (typeof item === 'boolean') return item;
    if (typeof item === 'number') return Number.isFinite(item) ? item : null;
    if (typeof item === 'bigint') return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
    if (typeof item !== 'object' || item === null) return null;
    if (depth >= MAX_NESTING) throw faultAt({ origin, at }, `a value nests deeper than ${MAX_NESTING} levels.`);
    if (Array.isArray(item)) return item.map((inner) => convert(inner, depth + 1));
    if (item instanceof Uint8Array) return Buffer.from(item).toString('base64');
    if ('toJSON' in item && typeof item.toJSON === 'function') return convert(item.toJSON(), depth + 1);
    const entries = Object.entries(item).filter(([, inner]) => inner !== undefined);
    return Object.fromEntries(entries.map(([key, inner]) => [cleanText(key), convert(inner, depth + 1)]));
  };
  return { value: convert(value, 0), origin, at };
}
