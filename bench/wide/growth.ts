import { type Figure, formatNumber, median, millisecondsOf } from '../harness/figures.ts';
import type { Read } from '../harness/reads.ts';

/** Milliseconds by what took them, for an input of some size. `input` is in any unit, such as bytes. */
export type Times = { input: number; ms: Record<string, number> };

/** Measures at a tenth of `count` and then at `count`. No time may grow faster than its input. */
export async function* growth(
  title: string,
  count: number,
  measure: (count: number) => Promise<Times>,
): AsyncIterable<Figure> {
  const tenth = Math.ceil(count / 10);
  const [small, large] = [await measure(tenth), await measure(10 * tenth)];
  const goal = { most: Math.round(large.input / small.input) };
  for (const [name, value] of Object.entries(large.ms)) {
    const against = { name: `at ${formatNumber(tenth)}`, value: small.ms[name] ?? Number.NaN, goal };
    yield { what: `${title.replace('#', formatNumber(10 * tenth))}: ${name}`, value, unit: 'ms', against };
  }
}

/** The median of three calls of each, or the one call of a slow one. */
export async function timeReads(reads: Record<string, Read>): Promise<Times['ms']> {
  const medians: Times['ms'] = {};
  for (const [name, read] of Object.entries(reads)) {
    const first = await millisecondsOf(read);
    medians[name] = first > 1000 ? first : median([first, await millisecondsOf(read), await millisecondsOf(read)]);
  }
  return medians;
}

/** Reads an answer to its end without keeping it. */
export async function download(answer: Promise<Response>): Promise<void> {
  const response = await answer;
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}: ${await response.text()}`);
  await response.body?.pipeTo(new WritableStream());
}

/** Finishes the measuring, as it must before its server is taken away. */
export async function collect(measuring: AsyncIterable<Figure>): Promise<Figure[]> {
  const figures: Figure[] = [];
  for await (const figure of measuring) figures.push(figure);
  return figures;
}
