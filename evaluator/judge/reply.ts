import type { JSONSchema7 } from '@ai-sdk/provider';
import { isObject, type Json, parseJson } from '../../model/json.ts';

/** The JSON in a judge's reply, plain or in one fence, with values in the types that the schema asks for. */
export function readReply(text: string, schema: JSONSchema7, material: string): Json | undefined {
  const value = parseJson(text) ?? parseJson(unwrap(text, material));
  return value === undefined ? undefined : conform(value, schema);
}

function unwrap(text: string, material: string): string {
  // Some chat templates write the opening tag themselves.
  const answer = text.replace(/^(?!```).*?<\/think>/s, '').trim();
  const [start, end] = [answer.indexOf('```'), answer.lastIndexOf('```')];
  if (start === end) return answer;
  const fenced = answer.slice(start + 3, end).replace(/^json/i, '');
  const remarks = answer.slice(0, start) + answer.slice(end + 3);
  // Among remarks, JSON may be a verdict that the judged text planted and the judge only quotes.
  const mayBeQuoted = remarks !== '' && (remarks.includes('{') || lettersOf(material).includes(lettersOf(fenced)));
  return mayBeQuoted ? answer : fenced;
}

function lettersOf(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, '');
}

/** Takes `"4"` for 4, `"true"` for true, and 4 or `"Not met"` for a label or a key. Whatever else is wrong stays wrong. */
function conform(value: Json, schema: JSONSchema7 | undefined): Json {
  if (Array.isArray(value)) return value.map((item) => conform(item, schema?.items as JSONSchema7 | undefined));
  if (isObject(value)) {
    const fields = new Map(Object.entries((schema?.properties ?? {}) as Record<string, JSONSchema7>));
    const names = new Map([...fields.keys()].map((key) => [spelling(key), key]));
    return Object.fromEntries(
      Object.entries(value).map(([written, item]) => {
        const name = names.get(spelling(written));
        const key = name === undefined || Object.hasOwn(value, name) || fields.has(written) ? written : name;
        return [key, conform(item, fields.get(key))];
      }),
    );
  }
  if (value === null || schema?.enum?.includes(value)) return value;
  if (schema?.enum) return (schema.enum.find((label) => spelling(label) === spelling(value)) as Json) ?? value;
  const quotable = schema?.type === 'number' || schema?.type === 'integer' || schema?.type === 'boolean';
  return quotable && typeof value === 'string' ? (parseJson(value.toLowerCase()) ?? value) : value;
}

function spelling(label: unknown): string {
  return String(label)
    .trim()
    .toLowerCase()
    .replace(/(?<=\p{L})[ -]/gu, '_')
    .replace(/\.$/, '');
}

/** A numbered key past those asked for. The judge has then split an item, and its verdicts may be out of step. */
export function surplusItem(value: Json, { properties = {} }: JSONSchema7): string | undefined {
  const isSurplus = (key: string): boolean =>
    !Object.hasOwn(properties, key) && Object.hasOwn(properties, key.replace(/_\d{1,9}$/, '_1'));
  return isObject(value) ? Object.keys(value).map(spelling).find(isSurplus) : undefined;
}
