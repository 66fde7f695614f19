import { IdTable } from './id-table.ts';

/** For n from 1 to `orders`, how many n-grams two texts share. One counts as often as it occurs in both. */
export function sharedNGrams(a: number[], b: number[], vocabularySize: number, orders: number): number[] {
  const shared: number[] = [];
  let [gramsA, gramsB, size] = [a, b, vocabularySize];
  for (let n = 1; ; n++) {
    const unused = countsOf(gramsB, size);
    let count = 0;
    for (const id of gramsA) {
      if (id < 0 || !unused[id]) continue;
      unused[id]--;
      count++;
    }
    shared.push(count);
    if (n === orders) return shared;

    // An n-gram is a shorter one and a token. -1 stands for any that `b` lacks.
    const table = new IdTable(b.length);
    const [longerA, longerB]: [number[], number[]] = [[], []];
    for (let i = 0; i + n < b.length; i++) longerB.push(table.add(gramsB[i] ?? 0, b[i + n] ?? 0));
    for (let i = 0; i + n < a.length; i++)
      longerA.push(gramsA[i] === -1 ? -1 : table.find(gramsA[i] ?? 0, a[i + n] ?? 0));
    [gramsA, gramsB, size] = [longerA, longerB, table.size];
  }
}

/** How often each id occurs. */
export function countsOf(ids: number[], vocabularySize: number): number[] {
  const counts: number[] = new Array(vocabularySize).fill(0);
  for (const id of ids) counts[id] = (counts[id] ?? 0) + 1;
  return counts;
}
