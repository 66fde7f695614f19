import { type InputCut, MAX_VERDICTS } from '../../model/judge.ts';

/** English runs to about four, and code, numbers and most other scripts to about three. */
export const BYTES_PER_TOKEN = 3;

// What an item's tags and the mark of a cut may add.
const ITEM_BYTES = 64;
const SMALLEST_SHARE = 80;
const USEFUL_SHARE = 1000;

export type Field = { name: string; texts: string[] };

/**
 * Makes fields fit in `room` bytes. The longest texts are cut to one common length, each losing its middle, so a short
 * prompt is never cut for the sake of a long document. A very long list first loses the items in its middle.
 */
export function fitFields<Given extends Field>(fields: Given[], room: number): { fields: Given[]; cuts: InputCut[] } {
  if (commonLength(fields, room) === Number.POSITIVE_INFINITY) return { fields, cuts: [] };
  const lists = fields.filter(({ texts }) => texts.length > MAX_VERDICTS).length;
  const ends = fields.map((field) => (field.texts.length > MAX_VERDICTS ? keepEnds(field, room / lists) : field));
  const limit = Math.max(commonLength(ends, room), SMALLEST_SHARE);
  const fitted = ends.map((field) => ({ ...field, texts: field.texts.map((text) => cutMiddle(text, limit)) }));
  const cuts = fields.flatMap((field, index) => {
    const after = fitted[index] as Given;
    const same = field.texts.every((text, position) => text === after.texts[position]);
    return same ? [] : [{ field: field.name, length: lengthOf(field), kept: lengthOf(after) }];
  });
  return { fields: fitted, cuts };
}

/** As many items as would fit whole or, if they are long, at a length that is still of use. */
function keepEnds<Given extends Field>(field: Given, room: number): Given {
  const { texts } = field;
  const size = Math.min(lengthOf(field) / texts.length, USEFUL_SHARE);
  const half = Math.floor(Math.max(MAX_VERDICTS, room / (size + ITEM_BYTES)) / 2);
  const dropped = texts.length - 2 * half;
  return dropped > 0 ? { ...field, texts: texts.toSpliced(half, dropped, `[… ${dropped} items cut …]`) } : field;
}

function lengthOf({ texts }: Field): number {
  return texts.reduce((sum, text) => sum + text.length, 0);
}

/** The greatest length that no text may pass if all are to fit; infinite if they fit as they are. */
function commonLength(fields: Field[], room: number): number {
  const sizes = fields.flatMap(({ texts }) => texts.map((text) => Buffer.byteLength(text))).sort((a, b) => a - b);
  let left = room - sizes.length * ITEM_BYTES;
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

function cutMiddle(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const buffer = Buffer.from(text);
  const half = Math.floor(bytes / 2);
  // A character that the cut splits decodes as U+FFFD.
  const head = buffer.toString('utf8', 0, half).replace(/\uFFFD$/, '');
  const tail = buffer.toString('utf8', buffer.length - half).replace(/^\uFFFD{1,3}/, '');
  return `${head}\n[… ${text.length - head.length - tail.length} characters cut …]\n${tail}`;
}
