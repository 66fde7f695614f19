const BLOCK_LENGTH = 8000;
const MAX_MARKDOWN_LENGTH = 30_000;
const MAX_MARKS = 2500;
const MAX_CELLS = 5000;
const DEEP_NESTING = /^(?:[ \t>*+-]|\d[.)]){120}/m;

/** Splits a long text into blocks that the browser lays out one by one, at a line's or a word's end where it can. */
export function blocksOf(text: string): string[] {
  const blocks: string[] = [];
  for (let start = 0; start < text.length; ) {
    let block = text.slice(start, start + BLOCK_LENGTH);
    if (start + block.length < text.length) {
      const end = block.lastIndexOf('\n') + 1 || block.lastIndexOf(' ') + 1;
      block = end > 0 ? block.slice(0, end) : block.replace(/[\uD800-\uDBFF]$/, '');
    }
    blocks.push(block);
    start += block.length;
  }
  return blocks;
}

/** The Markdown parser is quadratic in brackets and emphasis, and recurses over nesting, so it is spared the worst. */
export function isCheapMarkdown(text: string): boolean {
  if (text.length > MAX_MARKDOWN_LENGTH || DEEP_NESTING.test(text)) return false;
  const lines = text.split('\n');
  // Every row of a table is padded to the width of its head.
  const columns = lines.reduce((most, line) => Math.max(most, line.split('|').length), 1);
  return lines.length * columns <= MAX_CELLS && (text.match(/[*_~[\]|<`]/g)?.length ?? 0) <= MAX_MARKS;
}
