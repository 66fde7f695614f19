import type { JSONSchema7 } from '@ai-sdk/provider';
import { isObject, type Json, parseJson } from '../../model/json.ts';

/** The JSON in a judge's reply, plain or in one outer fence, with values in the types that the schema asks for. */
export function readReply(text: string, schema: JSONSchema7): Json | undefined {
  const value = parseJson(text) ?? parseJson(unwrap(text));
  return value === undefined ? undefined : conform(value, schema);
}

// Nothing is fished out of prose: a judge may be quoting a verdict that the judged text planted.
function unwrap(text: string): string {
  const answer = text.replace(/^\s*<think>.*?<\/think>/s, '').trim();
  return answer.startsWith('```') && answer.endsWith('```') ? answer.slice(3, -3).replace(/^json/i, '') : answer;
}

/** Takes `"4"` for 4, `"true"` for true, and 4 or `"Not met"` for a label. Whatever else is wrong stays wrong. */
function conform(value: Json, schema: JSONSchema7 | undefined): Json {
  if (Array.isArray(value)) return value.map((item) => conform(item, schema?.items as JSONSchema7 | undefined));
  if (isObject(value)) {
    const fields = new Map(Object.entries((schema?.properties ?? {}) as Record<string, JSONSchema7>));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, conform(item, fields.get(key))]));
  }
  if (value === null || schema?.enum?.includes(value)) return value;
  if (schema?.enum) return (schema.enum.find((label) => spelling(label) === spelling(value)) as Json) ?? value;
  const quotable = schema?.type === 'number' || schema?.type === 'integer' || schema?.type === 'boolean';
  return quotable && typeof value === 'string' ? (parseJson(value.toLowerCase()) ?? value) : value;
}

function spelling(label: unknown): string {
  return String(label).trim().toLowerCase().replaceAll(' ', '_');
}
