import type { Json } from '../model/json.ts';
import { BrokenJson, JsonReader } from '../otlp/json-reader.ts';
import { Tally } from '../otlp/limits.ts';
import { Refusal } from './refusal.ts';

/** As objects, values take a hundred times the room that they can take as text. */
const MAX_VALUES = 500_000;

/** The JSON of a protocol other than OTLP, after a check of what it will cost to hold. */
export function parseBody(body: Buffer): Json {
  const reader = new JsonReader(body, new Tally(MAX_VALUES));
  try {
    reader.value();
    reader.finish();
  } catch (error) {
    throw error instanceof BrokenJson ? new Refusal('malformed', `the body is not JSON: ${error.message}`) : error;
  }
  return JSON.parse(new TextDecoder().decode(body));
}
