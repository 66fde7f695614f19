import { isObject, type Json, type JsonObject, MAX_NESTING } from '../model/json.ts';

// Plain values in the shape of OTLP JSON, for receivers of other protocols.

/** Anything but an object has no attributes. */
export function keyValues(attributes: Json | undefined, depth = 0): JsonObject[] {
  if (!isObject(attributes)) return [];
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value, depth) }));
}

function anyValue(value: Json, depth: number): JsonObject {
  // What lies deeper does not matter, since the encoder rejects the record.
  if (value === null || depth > MAX_NESTING) return {};
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isSafeInteger(value) ? { intValue: value } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map((item) => anyValue(item, depth + 1)) } };
  return { kvlistValue: { values: keyValues(value, depth + 1) } };
}

/** From milliseconds since the epoch. A double of that size holds whole microseconds, and below them only noise. */
export function unixNano(milliseconds: number): string {
  return `${Math.round(milliseconds * 1000)}000`;
}
