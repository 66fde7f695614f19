import { readErasures } from '../../../store/removal/tombstones.ts';
import type { Sql } from '../../../store/schema.ts';
import type { DerivedTrace } from '../../../store/traces/trace-writes.ts';

/** The ids of the traces that had begun, and not settled, when their session or user was deleted. */
export async function findErased(db: Sql, traces: DerivedTrace[]): Promise<Set<string>> {
  const owned = traces.filter(({ facts }) => facts.sessionId !== null || facts.userId !== null);
  if (owned.length === 0) return new Set();
  const erasedAt = await readErasures(
    db,
    new Date(owned.reduce((ms, trace) => Math.min(ms, beganMs(trace)), Infinity)),
  );
  const isErased = (trace: DerivedTrace): boolean =>
    (['sessionId', 'userId'] as const).some((key) => {
      const id = trace.facts[key];
      const time = id === null ? undefined : erasedAt({ key, id });
      return time !== undefined && beganMs(trace) <= time.getTime();
    });
  return new Set(owned.filter(isErased).map(({ traceId }) => traceId));
}

// Its start counts too, since the app may still have been holding its spans.
function beganMs({ facts, firstArrivedAt }: DerivedTrace): number {
  return Math.min(facts.startMs, firstArrivedAt.getTime());
}
