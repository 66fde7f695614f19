import { groupBy } from '../../../model/group-by.ts';
import { type Arrivals, readArrivals } from '../../../store/queue/fragments.ts';
import { type Note, readNotes } from '../../../store/queue/notes.ts';
import { readWaiting, type WaitingTrace } from '../../../store/queue/waiting-traces.ts';
import { readTombstones } from '../../../store/removal/tombstones.ts';
import type { Sql } from '../../../store/schema.ts';
import { readVersions, type StoredVersion } from '../../../store/traces/trace-writes.ts';
import type { Timing } from '../timing.ts';

export type ReadyTrace = {
  traceId: string;
  arrivals: Arrivals;
  stored: StoredVersion | undefined;
  /** More has arrived since it was last derived. */
  changed: boolean;
  /** The tasks that ask for it to be derived again. */
  tasks: string[];
};

export type BatchPlan = {
  /** The notes that the batch answers. They were read before any fragment, so no arrival goes unseen. */
  notes: Note[];
  /** Traces that were waiting, and are now settled or in `waiting` with a new time. */
  waited: string[];
  waiting: WaitingTrace[];
  ready: ReadyTrace[];
  /** Traces that have been deleted. Whatever has come for them since is dropped. */
  deleted: Set<string>;
  /** No fragment of the batch arrived before this. */
  since: Date;
};

const BATCH_TRACES = 800;
/** What is derived is held until the commit. Traces past this much wait for the next batch, unless a task needs them. */
const BATCH_BYTES = 64 * 2 ** 20;

/** Takes a lane's oldest work, and decides for each trace whether it is derived now, waits, or is up to date. */
export async function planBatch(db: Sql, lane: number, timing: Timing): Promise<BatchPlan> {
  const notes = await readNotes(db, lane, timing.quietMs, BATCH_TRACES);
  const pendingSince = new Map<string, Date>();
  const notePending = (traceId: string, time: Date): void => {
    const known = pendingSince.get(traceId);
    if (!known || time < known) pendingSince.set(traceId, time);
  };
  for (const note of notes) for (const traceId of note.traceIds) notePending(traceId, note.arrivedAt);
  const requests = notes.flatMap(({ task, traceIds }) => (task ? traceIds.map((traceId) => ({ traceId, task })) : []));
  const requestsOf = groupBy(requests, ({ traceId }) => traceId);
  const { now, waiting } = await readWaiting(db, lane, [...pendingSince.keys()], BATCH_TRACES);
  for (const { traceId, since } of waiting) notePending(traceId, since);

  const deleted = await readTombstones(db, lane, [...pendingSince.keys()]);
  const traceIds = [...pendingSince.keys()].filter((traceId) => !deleted.has(traceId));
  const versions = await readVersions(db, lane, traceIds);
  const firstArrivals = [...pendingSince.values(), ...Array.from(versions.values(), (stored) => stored.firstArrivedAt)];
  const since = new Date(Math.min(now.getTime(), ...firstArrivals.map(Number)));
  const waited = waiting.map(({ traceId }) => traceId);
  const plan: BatchPlan = { notes, waited, waiting: [], ready: [], deleted, since };

  let bytes = 0;
  for (const [traceId, arrivals] of await readArrivals(db, { traceIds, since })) {
    const stored = versions.get(traceId);
    const changed = stored?.fragmentCount !== arrivals.count;
    const tasks = requestsOf.get(traceId)?.map(({ task }) => task) ?? [];
    if (!changed && tasks.length === 0) continue;
    const pending = pendingSince.get(traceId) ?? now;
    const quietMs = quietNeeded(arrivals, stored, timing);
    const dueAt = new Date(Math.min(arrivals.last.getTime() + quietMs, pending.getTime() + timing.longestMs));
    const isDue = dueAt <= now;
    if (tasks.length > 0 ? isDue || stored : isDue && bytes < BATCH_BYTES) {
      plan.ready.push({ traceId, arrivals, stored, changed, tasks });
      bytes += arrivals.bytes;
    } else plan.waiting.push({ traceId, since: pending, dueAt });
  }
  return plan;
}

/** Each revision reads the whole trace, so one that goes on growing is revised less and less often. */
function quietNeeded({ hasTop, count, bytes }: Arrivals, stored: StoredVersion | undefined, timing: Timing): number {
  if (!hasTop) return timing.incompleteQuietMs;
  const size = stored ? Math.floor(count / 20 + bytes / 2 ** 19) : 0;
  return Math.max(timing.quietMs, Math.min(timing.quietMs * size, timing.incompleteQuietMs));
}
