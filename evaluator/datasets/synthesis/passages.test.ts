import fc from 'fast-check';
import { expect, test } from 'vitest';
import { passagesOf } from './passages.ts';

const texts = (text: string, size: number, overlap: number) =>
  passagesOf(text, size, overlap).map((found) => found.text);

test('passages end with sentences, not with wrapped lines, and overlap', () => {
  const text = 'Bees dance. Ants\nMarch in line. Moths fly. Wasps sting twice. Flies hum.';
  expect(texts(text, 44, 12)).toEqual([
    'Bees dance. Ants\nMarch in line. Moths fly.',
    'Moths fly. Wasps sting twice. Flies hum.',
  ]);
  expect(texts(text, 44, 0)[1]).toBe('Wasps sting twice. Flies hum.');
  expect(texts('蜂は踊る。蟻は歩く。蛾は飛ぶ。', 11, 5)).toEqual(['蜂は踊る。蟻は歩く。', '蟻は歩く。蛾は飛ぶ。']);
});

test('every character is in a passage, and no passage is too long', () => {
  const piece = fc.constantFrom('Word', ' ', '. ', '\n', '\n\n', '😀', 'x'.repeat(70));
  const property = fc.property(
    fc.array(piece, { size: 'large' }),
    fc.integer({ min: 20, max: 200 }),
    fc.nat(200),
    (pieces, size, overlap) => {
      const text = pieces.join('');
      let covered = 0;
      for (const passage of passagesOf(text, size, overlap)) {
        expect(text.slice(covered, passage.start).trim()).toBe('');
        expect(text.startsWith(passage.text, passage.start) && passage.text.isWellFormed()).toBe(true);
        expect(passage.text.length).toBeLessThanOrEqual(size);
        covered = passage.start + passage.text.length;
      }
      expect(text.slice(covered).trim()).toBe('');
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});
