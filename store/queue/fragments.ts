import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { groupBy } from '../../model/group-by.ts';
import { sqlState } from '../connection/connect.ts';
import { copyRowsOf, runCopies } from '../connection/copy.ts';
import { copyOf, Output, readInt8, readTimestamp } from '../connection/copy-format.ts';
import type { Sql, Tables } from '../schema.ts';
import { laneOf, ofAnyTraces } from './lanes.ts';
import { copyOfNotes } from './notes.ts';
import { ensurePartitions } from './partitions.ts';

/** The format number of a body: an OTLP export request of that signal, in protobuf. */
const FORMATS = { traces: 1, logs: 2 } as const;

export type NewFragment = { traceId: string; signal: keyof typeof FORMATS; hasTop: boolean; body: Buffer };
export type StoredFragment = Omit<NewFragment, 'hasTop'> & { arrivedAt: Date };

/** What has arrived of one trace. */
export type Arrivals = { count: number; bytes: number; hasTop: boolean; first: Date; last: Date };

// An operator may have switched syncing off for the whole server, but an acknowledgement promises it.
const FORCE_SYNC = `select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`;
const NO_PARTITION = '23514';

/** Stores the fragments, and notes that their traces need work. Resolves once both are on disk. */
export async function appendFragments(db: Sql, fragments: NewFragment[]): Promise<void> {
  const rows = fragments.map(({ traceId, signal, hasTop, body }) => ({
    trace_id: traceId,
    lane: laneOf(traceId),
    format: FORMATS[signal],
    has_top: hasTop,
    body,
  }));
  const statements = [
    FORCE_SYNC,
    copyOf('fragments', { trace_id: 'uuid', lane: 'int2', format: 'int2', has_top: 'bool', body: 'bytea' }, rows),
    copyOfNotes(new Set(fragments.map(({ traceId }) => traceId))),
  ];
  try {
    await runCopies(db, statements);
  } catch (error) {
    if (sqlState(error) !== NO_PARTITION) throw error;
    await ensurePartitions(db);
    await runCopies(db, statements);
  }
}

/** Bounds on arrival let Postgres skip whole days. */
export type FragmentQuery = { traceIds: string[]; since?: Date; until?: Date };

export async function readArrivals(db: Sql, query: FragmentQuery): Promise<Map<string, Arrivals>> {
  const totals = matching(db, query)
    .select([
      'trace_id',
      sql`count(*)::int8`.as('count'),
      sql`sum(octet_length(body))::int8`.as('bytes'),
      sql`bool_or(has_top)`.as('has_top'),
      sql`min(arrived_at)`.as('first'),
      sql`max(arrived_at)`.as('last'),
    ])
    .groupBy('trace_id');
  const rows = await copyRowsOf(db, totals);
  const arrivals = new Map<string, Arrivals>();
  for (const [traceId, count, bytes, hasTop, first, last] of rows as [
    Buffer,
    Buffer,
    Buffer,
    Buffer,
    Buffer,
    Buffer,
  ][]) {
    arrivals.set(traceId.toString('hex'), {
      count: readInt8(count),
      bytes: readInt8(bytes),
      hasTop: hasTop[0] === 1,
      first: readTimestamp(first),
      last: readTimestamp(last),
    });
  }
  return arrivals;
}

/** What `COPY` puts around each fragment, and around all of them. */
const FRAMING_BYTES = 44;

/** A buffer into which `readFragments` can read these traces without growing it. */
export function bufferFor(traces: (Arrivals | undefined)[]): Output {
  return new Output(
    traces.reduce((size, trace) => size + (trace ? trace.bytes + trace.count * FRAMING_BYTES : 0), FRAMING_BYTES),
  );
}

/** Each trace's fragments, in the order that they arrived. Their bodies lie in `into`, if that is given. */
export async function readFragments(
  db: Sql,
  query: FragmentQuery,
  into?: Output,
): Promise<Map<string, StoredFragment[]>> {
  const rows = await copyRowsOf(db, matching(db, query).select(['trace_id', 'arrived_at', 'format', 'body']), into);
  const fragments = (rows as [Buffer, Buffer, Buffer, Buffer][]).map(
    ([traceId, arrivedAt, format, body]): StoredFragment => ({
      traceId: traceId.toString('hex'),
      arrivedAt: readTimestamp(arrivedAt),
      signal: format.readInt16BE() === FORMATS.logs ? 'logs' : 'traces',
      body,
    }),
  );
  // Sorted here, since Postgres would copy every body to do it.
  fragments.sort((a, b) => a.arrivedAt.getTime() - b.arrivedAt.getTime());
  return groupBy(fragments, ({ traceId }) => traceId);
}

// With literals, since `COPY` takes no parameters.
function matching(db: Sql, { traceIds, since, until }: FragmentQuery): SelectQueryBuilder<Tables, 'fragments', object> {
  const time = (ms: number): RawBuilder<Date> => sql`${sql.lit(new Date(ms).toISOString())}`;
  let query = db.selectFrom('fragments').where(ofAnyTraces(traceIds));
  if (since) query = query.where('arrived_at', '>=', time(since.getTime()));
  // A Date drops the microseconds.
  return until ? query.where('arrived_at', '<', time(until.getTime() + 1)) : query;
}
