import { type RawBuilder, sql } from 'kysely';
import { LOCKS } from '../connection/migrate.ts';
import { steerPlanner } from '../connection/planner.ts';
import { skipSync } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';
import { OUTCOMES, UNNEST_SCORES, UNNESTED } from '../traces/score-columns.ts';

// A change to traces appends deltas in its own transaction, one compactor folds them into rows by minute, hour and day, and
// reads add what is not yet folded. What a trace contributes is defined once, here, for deltas and for scans alike.

export const DIMENSIONS = ['service', 'version', 'environment', 'flow', 'model'] as const;

/** Latency bins are this many to each doubling, so a percentile is within 9% of the truth even at a bin's edge. */
const LATENCY_BINS_PER_OCTAVE = 8;

/** Rows by the minute are whole for this long. They are kept an hour longer, since clocks differ. */
export const MINUTES_KEPT_MS = 2 * 3_600_000;
const RECENT = `now() - interval '${MINUTES_KEPT_MS} ms' - interval '1 hour'`;
const BUCKET = `date_bin(case when started_at > ${RECENT} then interval '1 minute' else '1 hour' end, started_at, 'epoch')`;

/** After the name of a grain, marks its rows that add up all dimensions. A read that names none takes those few. */
export const OVERALL = ' overall';

const UNBINNED = ' unbinned';
/** The grain of the rows that add up each day's traffic whatever its latency, for lists of flows and versions. */
export const UNBINNED_DAY = `day${UNBINNED}`;

export type Rollup<Key extends string = string, Sum extends string = string> = {
  name: string;
  /** What each trace gives, as a select list on `traces`, for the keys and sums to be computed from. */
  inputs: string[];
  /** The columns that rows are told apart by, beside time and the dimensions, and how each is computed. */
  keys: Record<Key, string>;
  /** The columns that add up, and each input row's part in them. The first counts the rows. */
  sums: Record<Sum, string>;
};

export const TRAFFIC = {
  name: 'traffic',
  inputs: ['duration_ms', 'error', 'input_tokens', 'output_tokens', 'cost_usd'],
  keys: { latency_bin: `floor(ln(greatest(duration_ms, 1)) * ${LATENCY_BINS_PER_OCTAVE / Math.LN2})::int2` },
  sums: {
    traces: '1',
    errors: 'error::int',
    duration_ms: 'duration_ms',
    input_tokens: 'coalesce(input_tokens, 0)',
    output_tokens: 'coalesce(output_tokens, 0)',
    priced: '(cost_usd is not null)::int',
    cost_usd: 'coalesce(cost_usd, 0)',
  },
} satisfies Rollup;

const W = UNNESTED.weight;
const W2 = `${W} * ${W}`;

export const SCORES = {
  name: 'score',
  // In the select list of the scan itself, Postgres can unnest them in parallel.
  inputs: UNNEST_SCORES,
  keys: {
    metric: 'metric',
    metric_version: UNNESTED.version,
    outcome: 'outcome',
    value_bin: 'floor(least(greatest(x, -10), 10) * 10 + 1e-9)::int2',
  },
  sums: { n: '1', w: W, wx: `${W} * x`, w2: W2, w2x: `${W2} * x`, w2x2: `${W2} * x * x` },
} satisfies Rollup;

/** Holds for the rows of `SCORES` that sum values, and not skips, failures or placeholders. */
export const HAS_VALUE = sql<boolean>`outcome >= ${sql.lit(OUTCOMES.scored)}`;

const ROLLUPS: Rollup[] = [TRAFFIC, SCORES];

const list = (items: readonly string[]): RawBuilder<unknown> => sql.raw(items.join(', '));

/** Adds the traces that meet `condition` to the statistics, or with `sign` −1 takes them out. */
export async function appendDeltas(
  trx: Sql,
  condition: RawBuilder<boolean>,
  sign: 1 | -1,
  rollups = ROLLUPS,
): Promise<void> {
  await steerPlanner(trx);
  for (const { name, inputs, keys, sums } of rollups) {
    const slice = ['lane', 'bucket', ...DIMENSIONS];
    const groups = list([...slice, ...Object.values(keys)]);
    await sql`
      insert into ${sql.table(`${name}_deltas`)} (${list([...slice, ...Object.keys(keys), ...Object.keys(sums), 'first_at'])})
      select ${groups}, ${list(Object.values(sums).map((part) => `${sign} * sum(${part})`))}, min(started_at)
      from (
        select ${list(['lane', 'started_at', `${BUCKET} as bucket`, ...DIMENSIONS, ...inputs])}
        from traces where production and ${condition}
      ) inputs group by ${groups}`.execute(trx);
  }
}

/** No deltas are folded until the transaction ends. */
export async function holdOffFolds(trx: Sql): Promise<void> {
  await sql`select pg_advisory_xact_lock_shared(${LOCKS.deltas})`.execute(trx);
}

/** Folds all deltas into the rollups, unless another process is doing so. */
export async function foldDeltas(db: Sql): Promise<void> {
  for (const { name, keys, sums } of ROLLUPS) {
    const [series, totals] = [[...DIMENSIONS, ...Object.keys(keys)], Object.keys(sums)];
    const overall = [...DIMENSIONS.map(() => 'null'), ...Object.keys(keys)];
    const unbinned = sql`
      union all select ${sql.lit(UNBINNED)}, bucket, ${list([...DIMENSIONS, 'null', ...totals, 'first_at'])} from by_series`;
    const summed = list([...totals.map((total) => `sum(${total}) as ${total}`), 'min(first_at) as first_at']);
    await db.transaction().execute(async (trx) => {
      const { rows } = await sql<{ mine: boolean }>`select pg_try_advisory_xact_lock(${LOCKS.fold}) as mine`.execute(
        trx,
      );
      if (!rows[0]?.mine) return;
      await sql`select pg_advisory_xact_lock(${LOCKS.deltas})`.execute(trx);
      await skipSync(trx);
      await steerPlanner(trx);
      await sql`
        with moved as (delete from ${sql.table(`${name}_deltas`)} returning *),
          by_series as (select bucket, ${list(series)}, ${summed} from moved group by bucket, ${list(series)}),
          buckets as (
            select '' as kind, * from by_series
            union all select ${sql.lit(OVERALL)}, bucket, ${list(overall)}, ${list([...totals, 'first_at'])} from by_series
            ${name === TRAFFIC.name ? unbinned : sql``})
        insert into ${sql.table(`${name}_rollups`)} as known (grain, bucket, series, ${list([...series, ...totals])}, first_at)
        select grain || kind, date_bin(('1 ' || grain)::interval, bucket, 'epoch'),
          left(encode(sha256(convert_to(row(${list(series)})::text, 'UTF8')), 'hex'), 32)::uuid,
          ${list(series)}, ${summed}
        from buckets, (values ('minute'), ('hour'), ('day')) grains(grain)
        where (grain <> 'minute' or bucket > ${sql.raw(RECENT)}) and (grain = 'day' or kind <> ${sql.lit(UNBINNED)})
        group by 1, 2, ${list(series)}
        on conflict (grain, bucket, series) do update
        set first_at = least(known.first_at, excluded.first_at), ${list(totals.map((total) => `${total} = known.${total} + excluded.${total}`))}`.execute(
        trx,
      );
    });
  }
}

/** It keeps clear of the minutes that a fold may be writing. */
export async function pruneMinutes(db: Sql): Promise<void> {
  for (const { name } of ROLLUPS) {
    await sql`
      delete from ${sql.table(`${name}_rollups`)}
      where grain in ('minute', ${`minute${OVERALL}`}) and bucket < ${sql.raw(RECENT)} - interval '10 minutes'`.execute(
      db,
    );
  }
}
