import { isUtf8 } from 'node:buffer';
import { ANY_VALUE, DELIMITED, type Field, type Message, REQUESTS } from '../../otlp/schema.ts';
import type { Fragment } from '../../otlp/split.ts';
import { Cursor, tag, Writer } from '../../otlp/wire.ts';
import { asEnclosingKey } from './fields.ts';
import type { Redactor } from './redactor.ts';
import { placeholder } from './settings.ts';

type Walk = { cursor: Cursor; redactor: Redactor; path: string[] };

const STRING_VALUE = 1;
const NOTHING = new Uint8Array();

/** Redacts every text and number of a checked fragment. It goes by the schema, so that no field can be forgotten. */
export function redactFragment(fragment: Fragment, redactor: Redactor): Fragment {
  const { body, signal } = fragment;
  const redacted = redactMessage({ cursor: new Cursor(body), redactor, path: [] }, body.length, REQUESTS[signal]);
  return redacted ? { ...fragment, body: redacted } : fragment;
}

/** Gives the message's new bytes, or undefined if it stays as it is. */
function redactMessage(walk: Walk, end: number, message: Message): Buffer | undefined {
  const { cursor, path } = walk;
  const isAttribute = message.byName.has('key');
  const kind = isAttribute ? enterAttribute(walk, end) : undefined;
  const pieces: Uint8Array[] = [];
  let copied = cursor.pos;
  while (cursor.pos < end) {
    const start = cursor.pos;
    const replacement = redactField(walk, message, kind);
    if (!replacement) continue;
    pieces.push(cursor.buf.subarray(copied, start), replacement);
    copied = cursor.pos;
  }
  if (isAttribute) path.pop();
  if (pieces.length === 0) return undefined;
  pieces.push(cursor.buf.subarray(copied, end));
  return Buffer.concat(pieces);
}

/** Puts the attribute's key on the path, even if it follows the value, and gives its kind if the rules name it. */
function enterAttribute({ cursor, redactor, path }: Walk, end: number): string | undefined {
  const start = cursor.pos;
  let key = '';
  cursor.each(1, end, (keyEnd) => {
    key = cursor.buf.toString('utf8', cursor.pos, keyEnd);
  });
  cursor.pos = start;
  const kind = redactor.fieldKind?.([...path, key]);
  path.push(asEnclosingKey(key));
  return kind;
}

function redactField(walk: Walk, message: Message, kind: string | undefined): Uint8Array | undefined {
  const { cursor, redactor } = walk;
  const found = cursor.uint32();
  const field = message.byNumber[found >>> 3];
  if (field?.nested) {
    const end = cursor.fieldEnd();
    const content = kind ? encode(STRING_VALUE, placeholder(kind)) : redactMessage(walk, end, field.nested);
    cursor.pos = end;
    return content && encode(field.number, content);
  }
  if (field?.type === 'string' || field?.type === 'bytes') return redactContent(walk, field);
  if (message === ANY_VALUE && (field?.type === 'int64' || field?.type === 'double')) {
    const replaced = redactor.number(String(cursor[field.type]()));
    return replaced ? encode(STRING_VALUE, replaced) : undefined;
  }
  cursor.skipType(field?.wireType ?? found & 7);
  // A field of a newer OTLP could hold anything, and nothing here reads it.
  return field ? undefined : NOTHING;
}

function redactContent({ cursor, redactor, path }: Walk, { number, type }: Field): Uint8Array | undefined {
  const end = cursor.fieldEnd();
  const start = cursor.pos;
  cursor.pos = end;
  if (type === 'bytes' && !isUtf8(cursor.buf.subarray(start, end))) return undefined;
  const text = cursor.buf.toString('utf8', start, end);
  const redacted = redactor.text(text, path);
  return redacted === text ? undefined : encode(number, redacted);
}

function encode(number: number, content: Uint8Array | string): Uint8Array {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  return Writer.create().uint32(tag(number, DELIMITED)).bytes(bytes).finish();
}
