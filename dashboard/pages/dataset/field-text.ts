import { isObject, type Json, type JsonObject, parseJson } from '../../../model/json.ts';

/** A value as it is being written. The writer says which form it has, since `42` could be either. */
export type FieldText = { text: string; isJson: boolean };

export function textOfValue(value: Json): FieldText {
  return typeof value === 'string'
    ? { text: value, isJson: false }
    : { text: JSON.stringify(value, null, 2), isJson: true };
}

/** A blank text has no value. */
export function valueOfText({ text, isJson }: FieldText): { value?: Json; fault?: string } {
  if (text.trim() === '') return {};
  const value = isJson ? parseJson(text) : text;
  return value === undefined ? { fault: 'This is not valid JSON. For plain words, choose Text.' } : { value };
}

/** What a field starts as: the form that the schema asks for, and if `filled`, the keys that it requires. */
export function blankFor(schema: JsonObject | undefined, filled: boolean): FieldText {
  const isJson = schema?.type !== undefined && schema.type !== 'string';
  return filled && isJson ? textOfValue(skeletonOf(schema)) : { text: '', isJson };
}

const BLANKS = new Map<Json | undefined, Json>([
  ['string', ''],
  ['number', 0],
  ['integer', 0],
  ['boolean', false],
  ['array', []],
]);

function skeletonOf(schema: Json | undefined): Json {
  if (!isObject(schema)) return null;
  const { type, properties, required } = schema;
  if (type !== 'object') return BLANKS.get(type) ?? null;
  const fields = Object.entries(isObject(properties) ? properties : {});
  const needed = fields.filter(([name]) => Array.isArray(required) && required.includes(name));
  return Object.fromEntries(needed.map(([name, field]) => [name, skeletonOf(field)]));
}
