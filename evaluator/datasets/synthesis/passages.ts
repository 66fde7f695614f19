/** `start` is the offset of `text` in the whole. */
export type Passage = { text: string; start: number };

/** Whether a full stop ends a sentence depends on what follows it. */
const LOOK_AHEAD = 50;

/**
 * Cuts all of a text into passages of at most `size` characters. Each ends with a sentence, unless one sentence is
 * longer than that, and the next begins with the sentences in its last `overlap` characters, or else with its last one.
 */
export function passagesOf(text: string, size: number, overlap: number): Passage[] {
  const segmenter = new Intl.Segmenter('en', { granularity: 'sentence' });
  const passages: Passage[] = [];
  let start = 0;
  let covered = 0;
  while (covered < text.length) {
    // The segmenter is slow on long text, and would end a sentence wherever a line was wrapped.
    const window = text.slice(start, start + size + LOOK_AHEAD).replace(/(?<!\n)\n(?![\n#|*-]|\d+\. )/g, ' ');
    const cuts = Array.from(segmenter.segment(window), ({ index }) => start + index).filter((at) => at <= start + size);
    const atSentence = text.length - start <= size ? text.length : cuts.findLast((at) => at > covered);
    if (atSentence === undefined && start < covered) {
      // The next sentence may still fit whole without the overlap.
      start = covered;
      continue;
    }
    const end = atSentence ?? start + lengthAtWord(window, size);
    const piece = text.slice(start, end);
    if (text.slice(covered, end).trim()) {
      passages.push({ text: piece.trim(), start: end - piece.trimStart().length });
    }
    const inner = cuts.filter((at) => at > start && at < end && end - at <= size / 2 && text.slice(at, end).trim());
    start = overlap > 0 ? (inner.find((at) => end - at <= overlap) ?? inner.at(-1) ?? end) : end;
    covered = end;
  }
  return passages;
}

function lengthAtWord(window: string, size: number): number {
  const space = window.lastIndexOf(' ', size);
  if (space > size / 2) return space;
  return /[\uD800-\uDBFF]/.test(window.charAt(size - 1)) ? size - 1 : size;
}
