import { isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { asList, asObject } from '../../messages/values.ts';
import { columnNamed, isTelling } from '../columns.ts';

/** The rows of an object that is a whole dataset, as Genkit and each `orient` of pandas' `to_json` write one. */
export function rowsWrappedIn(value: Json | undefined): Json[] | undefined {
  if (!isObject(value)) return undefined;
  const names = Object.keys(value);
  if (names.some(isTelling)) return byColumn(value, names);
  const { samples, results, key, columns, data, schema } = value;
  if (Array.isArray(samples)) return samples;
  if (Array.isArray(results) && isObject(key)) return results;
  if (Array.isArray(data) && Array.isArray(columns)) {
    return data.map((cells) => Object.fromEntries(columns.map((name, at) => [name, asList(cells)[at] ?? null])));
  }
  if (Array.isArray(data) && (schema || names.length === 1)) return data;
  const rows = Object.values(value);
  return isIndexed(value) && rows.every(isObject) ? rows : undefined;
}

function isIndexed(value: Json | undefined): value is JsonObject {
  const keys = Object.keys(asObject(value));
  return keys.length > 0 && keys.every((key) => /^\d+$/.test(key));
}

function byColumn(table: JsonObject, names: string[]): Json[] | undefined {
  const columns = Object.values(table);
  const prompts = columns[names.findIndex((name) => columnNamed(name) === 'prompt')];
  const labels = Object.keys(prompts ?? columns[0] ?? {});
  const ofPrompts = typeof prompts === 'object' && Object.values(prompts ?? [0]).every((p) => typeof p === 'string');
  const aligned = (column: Json): boolean =>
    typeof column === 'object' && column !== null && Object.keys(column).join() === labels.join();
  // A lone row's prompt can be an object too: a message.
  const isTable = columns.every(isIndexed) || (ofPrompts && !labels.includes('role'));
  if (!isTable || !columns.every(aligned)) return undefined;
  const cells = columns.map((column) => Object.values(column as JsonObject));
  return labels.map((_, row) => Object.fromEntries(names.map((name, at) => [name, cells[at]?.[row] ?? null])));
}
