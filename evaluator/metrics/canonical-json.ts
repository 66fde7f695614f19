import { hash } from 'node:crypto';
import { isObject } from '../../model/json.ts';

/** JSON with the keys of every object sorted, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(',')}}`;
}

/** 32 hex digits that are the same for equal JSON values. */
export function hashJson(value: unknown): string {
  return hash('sha256', canonicalJson(value)).slice(0, 32);
}
