import { setImmediate } from 'node:timers/promises';
import { newTurns } from '../../../model/turns.ts';

/** The other lanes' statements are answered and sent between slices, which keeps the database busy too. */
const SLICE_MS = 1;

const inTurn = newTurns();

/**
 * Does long work for each item, after all that was asked for earlier. Batches that shared the thread would end
 * together, and the database would have nothing to write until then.
 */
export function mapInTurn<Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
  return inTurn(async () => {
    const done: Result[] = [];
    let pauseAt = performance.now() + SLICE_MS;
    for (const item of items) {
      done.push(await work(item));
      if (performance.now() < pauseAt) continue;
      await setImmediate();
      pauseAt = performance.now() + SLICE_MS;
    }
    return done;
  });
}
