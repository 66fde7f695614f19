import { IdTable } from '../../../model/id-table.ts';

const reusedTable = new IdTable();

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
    const table = reusedTable.clear(b.length);
    const longerA: number[] = new Array(Math.max(0, a.length - n));
    const longerB: number[] = new Array(Math.max(0, b.length - n));
    for (let i = 0; i < longerB.length; i++) longerB[i] = table.add(gramsB[i] ?? 0, b[i + n] ?? 0);
    for (let i = 0; i < longerA.length; i++)
      longerA[i] = gramsA[i] === -1 ? -1 : table.find(gramsA[i] ?? 0, a[i + n] ?? 0);
    [gramsA, gramsB, size] = [longerA, longerB, table.size];
  }
}

/** How often each id occurs. */
export function countsOf(ids: number[], vocabularySize: number): number[] {
  const counts: number[] = new Array(vocabularySize).fill(0);
  for (const id of ids) counts[id] = (counts[id] ?? 0) + 1;
  return counts;
}
