import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readName } from './read-text.ts';
import { Cursor, toBuffer, Writer } from './wire.ts';

function readBack(names) {
  const cursor = new Cursor(toBuffer(names.reduce((writer, name) => writer.string(name), Writer.create()).finish()));
  return names.map(() => readName(cursor));
}

test('names that differ in one byte or only in length are told apart, however many share a slot', () => {
  const names = Array.from({ length: 140 }, (_, length) => 'a'.repeat(length)).flatMap((name) => [
    name,
    ...[...name].map((_, at) => `${name.slice(0, at)}b${name.slice(at + 1)}`),
  ]);
  expect(readBack([...names, ...names])).toEqual([...names, ...names]);
});

test('any name reads the same the second time', () => {
  const name = fc.string({ unit: 'grapheme', maxLength: 40 });
  fc.assert(
    fc.property(fc.array(name), (names) => {
      expect(readBack([...names, ...names])).toEqual([...names, ...names]);
    }),
    { seed: 1 },
  );
});
