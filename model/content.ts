import type { Json } from './json.ts';

export type FunctionCall = { id?: string; name: string; args: Json };

/** `error` is set when the tool threw or was marked as failed. */
export type FunctionResponse = { id?: string; name: string; response: Json; error?: string };

export type Part =
  | { text: string; thought?: boolean }
  | { function_call: FunctionCall }
  | { function_response: FunctionResponse }
  | { inline_data: { mime_type: string; data: string } }
  | { file_data: { mime_type?: string; file_uri: string } }
  | { data: Json };

export type Role = 'user' | 'model' | 'system';

export type Content = { role: Role; parts: Part[] };

/** The text parts joined, without thoughts or media. Content that has only a structured value gives its JSON. */
export function textOf(content: Content | null | undefined): string {
  let text: string | undefined;
  let data: Json | undefined;
  for (const part of content?.parts ?? []) {
    if ('text' in part && !part.thought) text = (text ?? '') + part.text;
    else if ('data' in part && data === undefined) data = part.data;
  }
  return text ?? (data === undefined ? '' : JSON.stringify(data));
}

/** Content that holds one value with its type intact: a string as text, anything else as data. */
export function contentOf(role: Role, value: Json): Content {
  return { role, parts: [typeof value === 'string' ? { text: value } : { data: value }] };
}
