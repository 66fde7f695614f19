import { expect, test } from 'vitest';
import { blocksOf, isCheapMarkdown } from './text-limits.ts';

test.each(['a line\n', 'word ', 'x', '😀', 'a😀'])('blocks of %j lose nothing and split no character', (unit) => {
  const text = unit.repeat(20_000);
  const blocks = blocksOf(text);
  expect(blocks.join('')).toBe(text);
  expect(blocks.every((block) => block.length <= 8000 && block.isWellFormed())).toBe(true);
});

test('a long answer is Markdown, and what would stall the parser is not', () => {
  const answer =
    '## Step\n\n- **Do** this, with `code` and [a link](https://example.com).\n\n| a | b |\n|---|---|\n| 1 | 2 |\n';
  expect(isCheapMarkdown(answer.repeat(60))).toBe(true);
  const wideTable = `${'|a'.repeat(600)}\n${'|-'.repeat(600)}\n${'x\n'.repeat(1000)}`;
  const costly = [wideTable, '['.repeat(5000), '*a _b '.repeat(2000), '1. '.repeat(500), 'a'.repeat(40_000)];
  expect(costly.filter(isCheapMarkdown)).toEqual([]);
});
