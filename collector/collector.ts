import type { Log } from '../model/log.ts';
import { messageOf } from '../model/text.ts';
import type { Transcoded } from '../otlp/json.ts';
import type { Signal } from '../otlp/schema.ts';
import { type Fragment, type SplitRequest, splitByTrace } from '../otlp/split.ts';
import type { Database } from '../store/connection/database.ts';
import { appendFragments } from '../store/queue/fragments.ts';
import { CommitQueue } from './commit-queue.ts';
import { MEMORY_BUDGET_BYTES } from './limits.ts';
import { MemoryBudget, type Reservation } from './memory-budget.ts';
import { redactFragment } from './redaction/records.ts';
import type { Redactor } from './redaction/redactor.ts';
import { Refusal, toRefusal } from './refusal.ts';

/** The seam between the receivers, which only turn their protocol into OTLP protobuf, and storage. */
export type Collector = {
  /**
   * Stores the request that `read` gives, and resolves after the commit with a reason for each record that was left
   * out. `read` must grow the reservation by what it buffers, and keep no view of those bytes, which are written over.
   * Rejects only with a `Refusal`. Repeats change nothing.
   */
  receive(signal: Signal, read: (memory: Reservation) => Promise<Transcoded> | Transcoded): Promise<string[]>;
  /** Lends memory from the same budget to work that stores nothing. */
  hold<T>(work: (memory: Reservation) => Promise<T>): Promise<T>;
};

/** A collector that counts what it has done since the process started. */
export type CountingCollector = Collector & {
  counts: { requests: Partial<Record<'stored' | Refusal['kind'], number>>; bytes: number; rejectedRecords: number };
};

/** About what a fragment costs as objects and as a row, beside its body. */
const FRAGMENT_OVERHEAD_BYTES = 400;

export function createCollector(database: Database, log: Log, redactor?: Redactor): CountingCollector {
  const concurrency = database.embedded ? 1 : 2;
  const db = database.pool({ size: concurrency, urgent: true, timeoutMs: 8000 });
  const budget = new MemoryBudget(MEMORY_BUDGET_BYTES);
  const requests: CountingCollector['counts']['requests'] & { stored: number } = {
    stored: 0,
    malformed: 0,
    'too-large': 0,
    unsupported: 0,
    unavailable: 0,
  };
  const counts: CountingCollector['counts'] = { requests, bytes: 0, rejectedRecords: 0 };
  let failing = false;

  const commit = async (fragments: Fragment[]): Promise<void> => {
    try {
      database.checkRoom();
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

  // Some senders, Genkit among them, never look at the reply.
  let quietUntil = 0;
  const noteLoss = (fields: Record<string, unknown>): void => {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + 60_000;
    log.warn(fields, 'turned data away; the reply to its sender gives the reason (logged at most once a minute)');
  };

  const hold: Collector['hold'] = async (work) => {
    const memory = budget.reserve();
    try {
      return await work(memory);
    } catch (error) {
      const refusal = toRefusal(error);
      requests[refusal.kind] = (requests[refusal.kind] ?? 0) + 1;
      noteLoss({ refused: refusal.kind });
      throw refusal;
    } finally {
      memory.release();
    }
  };

  const receive: Collector['receive'] = (signal, read) =>
    hold(async (memory) => {
      const { fragments, rejections } = split(signal, await read(memory), memory, redactor);
      const bytes = fragments.reduce((sum, { body }) => sum + body.length, 0);
      if (fragments.length > 0) await queue.add(fragments, bytes);
      // Never after a failure: a commit that timed out may still be sending them.
      memory.recycle();
      if (rejections.length > 0) noteLoss({ signal, rejected: rejections.length });
      requests.stored++;
      counts.bytes += bytes;
      counts.rejectedRecords += rejections.length;
      return rejections;
    });

  return { receive, hold, counts };
}

function split(
  signal: Signal,
  { request, rejections: unreadable }: Transcoded,
  memory: Reservation,
  redactor?: Redactor,
): SplitRequest {
  const { fragments: received, rejections } = splitByTrace(signal, request, memory.buffer);
  // The request's bytes are done with. All fragments lie in one buffer, held until the commit even if redaction copies them.
  const shared = received[0]?.body;
  memory.recycle(shared);
  const fragments = redactor ? received.map((fragment) => redactFragment(fragment, redactor)) : received;
  const bytes = fragments.reduce(
    (sum, { body }) => sum + (body.buffer === shared?.buffer ? 0 : body.length) + FRAGMENT_OVERHEAD_BYTES,
    shared?.buffer.byteLength ?? 0,
  );
  memory.grow(Math.max(0, bytes - request.length));
  return { fragments, rejections: unreadable.concat(rejections) };
}
