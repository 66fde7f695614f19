import { type RawBuilder, sql } from 'kysely';
import type { GroupBy } from '../../model/api/stats.ts';
import { type Filter, inStatistics, toDate } from '../../model/filter.ts';
import { hasCitus } from '../connection/citus.ts';
import { steerPlanner } from '../connection/planner.ts';
import type { Sql } from '../schema.ts';
import { all, matchesFilter } from '../traces/filter-sql.ts';
import { storedName } from '../traces/trace-writes.ts';
import { DIMENSIONS, holdOffFolds, MINUTES_KEPT_MS, OVERALL, type Rollup, TRAFFIC, UNBINNED_DAY } from './rollups.ts';

export type SumQuery<Key extends string> = {
  filter: Filter;
  /** The rollup's own keys to tell rows apart by. */
  keys: Key[];
  /** Values that some of the rollup's keys must have. */
  only?: Record<string, string | undefined>;
  /** Any other condition, on keys that are the same in `inputs`. */
  condition?: RawBuilder<boolean>;
  groupBy?: GroupBy[];
  /** Leaves out the traces that have a value for `by`, and none of these. */
  among?: { by: GroupBy; values: (string | null)[] };
  /** Ascending times, in milliseconds, at which a new period starts. */
  periodStarts?: number[];
};

/** `period` counts from 0, and `group` has a value for each of `groupBy`. */
export type SumRow<Sum extends string> = Record<Sum, number> & { period: number; group: (string | null)[] };

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const END_OF_TIME = Date.UTC(3000, 0);

/**
 * A rollup's sums over the traces that a filter's statistics cover. Whole days, hours and recent minutes come from the rollups if the filter
 * and grouping name only their dimensions, and the rest from the traces. One statement reads all, so it is exact.
 */
export async function readSums<Key extends string, Sum extends string>(
  db: Sql,
  rollup: Rollup<Key, Sum>,
  { filter, keys, only = {}, condition, groupBy = [], among, periodStarts }: SumQuery<Key>,
): Promise<SumRow<Sum>[]> {
  const { from, to, llm, production, ...conditions } = inStatistics(filter);
  if (llm === false) return [];
  const sums = Object.keys(rollup.sums) as Sum[];
  const starts = periodStarts?.map((ms) => new Date(ms));
  const groups = groupBy.map(columnOf);
  const sliceConditions = [matchesFilter(conditions)];
  if (among) {
    const column = columnOf(among.by);
    sliceConditions.push(sql`coalesce(${column} = any(${among.values}::text[]), ${column} is null)`);
  }
  const groupNames = groups.map((_, i) => `group${i}`);
  const part = (table: string, spans: Span[], extra = sql<boolean>`true`): RawBuilder<unknown> => {
    const computed = table === 'traces';
    const time = sql.ref(computed ? 'started_at' : 'bucket');
    const during = spans.map(([start, end]) => sql`${time} >= ${new Date(start)} and ${time} < ${new Date(end)}`);
    const inputs = [
      sql`${starts ? sql`width_bucket(${time}, ${starts}::timestamptz[]) - 1` : sql`0`} as period`,
      ...groups.map((group, i) => sql`${group} as ${sql.ref(`group${i}`)}`),
      sql.raw((computed ? rollup.inputs : [...Object.keys(rollup.keys), ...sums]).join()),
    ];
    const keyOf = (key: string): string => (computed ? rollup.keys[key as Key] : key);
    const keyConditions = Object.entries(only).flatMap(([key, value]) =>
      value === undefined ? [] : sql<boolean>`${sql.raw(keyOf(key))} = ${storedName(value)}`,
    );
    const outputs = [
      ...keys.map((key) => `${keyOf(key)} as ${key}`),
      ...sums.map((sum) => `(${computed ? rollup.sums[sum] : sum})::float8 as ${sum}`),
    ];
    return sql`
      select ${sql.raw(['period', ...groupNames, ...outputs].join())} from (
        select ${sql.join(inputs)} from ${sql.table(table)}
        where ${all([...sliceConditions, extra])} and (${sql.join(during, sql` or `)})
      ) inputs where ${all(keyConditions.concat(condition ?? []))}`;
  };

  const whole: Span = [from === undefined ? 0 : +toDate(from), to === undefined ? END_OF_TIME : +toDate(to)];
  const used = [
    ...Object.entries(conditions).flatMap(([key, value]) => (value === undefined ? [] : [key])),
    ...groupBy,
    ...(among ? [among.by] : []),
  ];
  const rolledUp = production && used.every((name) => DIMENSIONS.some((dimension) => dimension === name));
  const { scan, ...grains } = rolledUp
    ? await coverKept(db, whole, periodStarts ?? [])
    : { scan: [whole], minute: [], hour: [], day: [] };
  const folded = merge(Object.values(grains).flat());
  const storedGrain = (grain: string): string => {
    if (used.length === 0) return grain + OVERALL;
    const namesKeys = keys.length + Object.keys(only).length > 0 || condition !== undefined;
    return grain === 'day' && rollup.name === TRAFFIC.name && !namesKeys ? UNBINNED_DAY : grain;
  };
  const parts = [
    scan.length > 0 && part('traces', scan, matchesFilter({ llm, production })),
    ...Object.entries(grains).map(
      ([grain, spans]) =>
        spans.length > 0 && part(`${rollup.name}_rollups`, spans, sql`grain = ${sql.lit(storedGrain(grain))}`),
    ),
    folded.length > 0 && part(`${rollup.name}_deltas`, folded),
  ].filter((query) => query !== false);
  if (parts.length === 0) return [];

  const query = sql<SumRow<Sum>>`
    select ${sql.raw(['period', `array[${groupNames}]::text[] as group`, ...keys, ...sums.map((sum) => `sum(${sum}) as ${sum}`)].join())}
    from (${sql.join(parts, sql` union all `)}) parts
    group by ${sql.raw(['period', ...groupNames, ...keys].join())}
    having sum(${sql.ref(sums[0] as Sum)}) > 0`;
  // Citus reads deltas and rollups at different moments, and would miss what is folded in between.
  const racesFolds = folded.length > 0 && (await hasCitus(db));
  return db.transaction().execute(async (trx) => {
    if (racesFolds) await holdOffFolds(trx);
    await steerPlanner(trx);
    return (await query.execute(trx)).rows;
  });
}

function columnOf(name: GroupBy): RawBuilder<unknown> {
  return name.startsWith('metadata.')
    ? sql`(metadata ->> ${storedName(name.slice('metadata.'.length))})`
    : sql.ref(name);
}

type Span = [start: number, end: number];

type Pieces = Record<'scan' | 'minute' | 'hour' | 'day', Span[]>;

/** Where traces have expired there is nothing to scan, so an hour counts whole, for the period in which it starts. */
async function coverKept(db: Sql, [from, to]: Span, periodStarts: number[]): Promise<Pieces> {
  const pieces = cover([from, to], periodStarts);
  // Nothing expires within a day.
  if (!pieces.scan.some(([start]) => start < Date.now() - DAY)) return pieces;
  const { rows } = await sql<{ horizon: Date }>`select horizon from expiry`.execute(db);
  const snap = (ms: number): number => (ms < Number(rows[0]?.horizon) ? Math.ceil(ms / HOUR) * HOUR : ms);
  return cover([snap(from), snap(to)], periodStarts.map(snap));
}

/** Covers a span of time with the coarsest pieces that lie whole inside one period. */
function cover([from, to]: Span, periodStarts: number[]): Pieces {
  const pieces: Pieces = { scan: [], minute: [], hour: [], day: [] };
  const inner = ([start, end]: Span, size: number, rest: Span[]): Span => {
    const [first, last] = [Math.ceil(start / size) * size, Math.floor(end / size) * size];
    if (first < last) rest.push([start, first], [last, end]);
    else rest.push([start, end]);
    return [first, last];
  };
  let start = from;
  for (const end of [...periodStarts.filter((time) => time > from && time < to), to]) {
    const edges: Span[] = [];
    const hours = inner([start, end], HOUR, edges);
    for (const edge of edges) {
      if (edge[0] < Date.now() - MINUTES_KEPT_MS) pieces.scan.push(edge);
      else pieces.minute.push(inner(edge, MINUTE, pieces.scan));
    }
    pieces.day.push(inner(hours, DAY, pieces.hour));
    start = end;
  }
  return { scan: merge(pieces.scan), minute: merge(pieces.minute), hour: merge(pieces.hour), day: merge(pieces.day) };
}

function merge(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans.filter(([start, end]) => start < end).sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last?.[1] === start) last[1] = end;
    else merged.push([start, end]);
  }
  return merged;
}
