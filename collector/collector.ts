import type { Log } from '../model/log.ts';
import { messageOf } from '../model/text.ts';
import type { Transcoded } from '../otlp/json.ts';
import type { Signal } from '../otlp/schema.ts';
import { type Fragment, splitByTrace } from '../otlp/split.ts';
import type { Database } from '../store/database.ts';
import { appendFragments } from '../store/fragments.ts';
import { CommitQueue } from './commit-queue.ts';
import { MEMORY_BUDGET_BYTES } from './limits.ts';
import { MemoryBudget, type Reservation } from './memory-budget.ts';
import { Refusal, toRefusal } from './refusal.ts';

/** The seam between the receivers, which only turn their protocol into OTLP protobuf, and storage. */
export type Collector = {
  /**
   * Stores the request that `read` gives, and resolves after the commit with a reason for each record that was left
   * out. `read` must grow the reservation by what it buffers. Rejects only with a `Refusal`. Repeats change nothing.
   */
  receive(signal: Signal, read: (memory: Reservation) => Promise<Transcoded> | Transcoded): Promise<string[]>;
};

export function createCollector(database: Database, log: Log): Collector {
  const concurrency = database.embedded ? 1 : 2;
  const db = database.pool({ size: concurrency, urgent: true, timeoutMs: 8000 });
  const budget = new MemoryBudget(MEMORY_BUDGET_BYTES);
  let failing = false;

  const commit = async (fragments: Fragment[]): Promise<void> => {
    try {
      await appendFragments(db, fragments);
      if (failing) log.info({}, 'storing traces again');
      failing = false;
    } catch (error) {
      if (!failing) log.error({ reason: messageOf(error) }, 'cannot store traces; senders are told to retry');
      failing = true;
      // The cause is the operator's to know, not the sender's.
      throw new Refusal('unavailable', 'the database cannot store traces now');
    }
  };
  const queue = new CommitQueue(commit, concurrency);

  return {
    async receive(signal, read) {
      const memory = budget.reserve();
      try {
        const { request, rejections: unreadable } = await read(memory);
        const { fragments, rejections } = splitByTrace(signal, request);
        const bytes = fragments.reduce((sum, { body }) => sum + body.length, 0);
        memory.grow(Math.max(0, bytes - request.length));
        if (fragments.length > 0) await queue.add(fragments, bytes);
        return unreadable.concat(rejections);
      } catch (error) {
        throw toRefusal(error);
      } finally {
        memory.release();
      }
    },
  };
}
