import { isObject, type Json, type JsonObject, parseJson } from '../../model/json.ts';

/** The value if it is a string with something in it. */
export function asText(value: Json | undefined): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** The value if it is a finite number, or the digits of one. */
export function asNumber(value: Json | undefined): number | undefined {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

const NOTHING: JsonObject = Object.freeze({});

/** The value if it is an object, and otherwise an empty one, so that lookups can be chained. */
export function asObject(value: Json | undefined): JsonObject {
  return isObject(value) ? value : NOTHING;
}

/** A list as it is, nothing as an empty list, and anything else as a list of one. */
export function asList(value: Json | undefined): Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

/** The object or list that JSON text encodes. Any other value comes back as it is. */
export function structured<T extends Json | undefined>(value: T): Json | T {
  if (typeof value !== 'string') return value;
  const parsed = parseJson(value);
  return typeof parsed === 'object' && parsed !== null ? parsed : value;
}

/** The fields of an object, looking inside the envelope in which LangChain serialises its classes. */
export function fieldsOf(value: JsonObject): JsonObject {
  return value.lc !== undefined && isObject(value.kwargs) ? value.kwargs : value;
}
