import type { GroupBy, MetricStats, Stats, StatsAnswer, StatsQuery } from '../../model/api/stats.ts';
import { UserError } from '../../model/errors.ts';
import { type Filter, toDate } from '../../model/filter.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Metric } from '../../model/metric.ts';
import { unscopedName } from '../../model/rule.ts';
import { EXTERNAL_VERSION, feedbackName } from '../../model/score.ts';
import type { Sql } from '../../store/schema.ts';
import { SCORES, TRAFFIC } from '../../store/statistics/rollups.ts';
import { readSums, type SumQuery, type SumRow } from '../../store/statistics/sums.ts';
import { OUTCOMES } from '../../store/traces/score-columns.ts';
import type { MetricRegistry } from '../metrics/registry.ts';
import { addSums, emptySums, estimateMean, type Sums } from '../stats/interval.ts';
import { periodStarts } from '../stats/periods.ts';

export type TrafficRow = SumRow<keyof typeof TRAFFIC.sums> & { latency_bin: number };
export type ScoreRow = SumRow<keyof Sums> & {
  metric: string;
  metric_version: string;
  outcome: number;
  value_bin: number;
};
type RowQuery = Omit<SumQuery<never>, 'keys'>;
export type StatsRows = { traffic: TrafficRow[]; scores: ScoreRow[] };

export async function readStats(
  db: Sql,
  filter: Filter,
  query: StatsQuery,
  registry: MetricRegistry,
): Promise<StatsAnswer> {
  const { groupBy: dimension, interval, timeZone } = query;
  const to = filter.to === undefined ? Date.now() : toDate(filter.to).getTime();
  if (interval && filter.from === undefined) throw new UserError('interval: a series needs `from`');
  const from = toDate(filter.from ?? 0).getTime();
  const starts = interval && periodStarts(from, to, interval, timeZone);
  const whole = { filter, periodStarts: starts };
  const { rows, groups } = dimension
    ? await readGroups(db, whole, dimension, query.groups)
    : { rows: await readStatsRows(db, whole), groups: undefined };
  const answer: StatsAnswer = summarise(rows, registry);
  await nameUncovered(db, filter, answer.metrics);
  if (groups) answer.groups = groups.map(([key, part]) => ({ key, ...summarise(part, registry) }));
  if (starts) {
    const periods = splitRows(rows, (row) => row.period);
    answer.series = starts.map((start, i) => ({
      fromMs: Math.max(start, from),
      toMs: starts[i + 1] ?? to,
      ...summarise(periods.get(i) ?? { traffic: [], scores: [] }, registry),
    }));
  }
  return answer;
}

/** All rows, and those of the `limit` busiest groups. The scores of the other groups, maybe thousands, are read as one. */
async function readGroups(
  db: Sql,
  whole: RowQuery,
  by: GroupBy,
  limit: number,
): Promise<{ rows: StatsRows; groups: [string | null, StatsRows][] }> {
  const traffic = await readTraffic(db, { ...whole, groupBy: [by] });
  const among = busiest(traffic, by, limit);
  const [grouped, all] = await Promise.all([
    readScores(db, { ...whole, groupBy: [by], among }),
    among && readScores(db, whole),
  ]);
  const parts = splitRows({ traffic, scores: grouped }, (row) => row.group[0] ?? null);
  const groups = (among?.values ?? ranked(traffic)).map((key): [string | null, StatsRows] => [
    key,
    parts.get(key) as StatsRows,
  ]);
  return { rows: { traffic, scores: all ?? grouped }, groups };
}

type GroupedTraffic = Pick<TrafficRow, 'group' | 'traces'>[];

/** The groups with the most traces, if there are more than `limit`. */
export function busiest(traffic: GroupedTraffic, by: GroupBy, limit: number): RowQuery['among'] {
  const values = ranked(traffic);
  return values.length > limit ? { by, values: values.slice(0, limit) } : undefined;
}

function ranked(traffic: GroupedTraffic): (string | null)[] {
  const { compare } = new Intl.Collator();
  return Array.from(
    groupBy(traffic, ({ group }) => group[0] ?? null),
    ([key, rows]) => ({ key, traces: total(rows, 'traces') }),
  )
    .sort((a, b) => b.traces - a.traces || compare(String(a.key), String(b.key)))
    .map(({ key }) => key);
}

/** Says in which flows the traffic lies that had no chance of each metric. */
async function nameUncovered(db: Sql, filter: Filter, metrics: MetricStats[]): Promise<void> {
  const partial = metrics.filter(({ noChance }) => noChance);
  if (partial.length === 0) return;
  const flows = await readSums(db, TRAFFIC, { filter, keys: [], groupBy: ['flow'] });
  for (const stats of partial) {
    const only = { metric: stats.metric, metric_version: stats.version };
    const rows = (await readSums(db, SCORES, { filter, keys: ['outcome'], only, groupBy: ['flow'] })) as ScoreRow[];
    const covered = groupBy(rows.filter(hadChance), ({ group }) => group[0]);
    stats.noChanceByFlow = flows
      .map(({ group: [flow], traces }) => ({ flow: flow ?? '', traces: traces - total(covered.get(flow) ?? [], 'n') }))
      .filter(({ traces }) => traces > 0)
      .sort((a, b) => b.traces - a.traces)
      .slice(0, 10);
  }
}

function hadChance({ outcome }: ScoreRow): boolean {
  return outcome !== OUTCOMES.overBudget;
}

/** The metric that gave the scores of this name, if it is known here. */
export function metricBehind(registry: MetricRegistry, name: string): Metric | undefined {
  const bare = unscopedName(name);
  return registry.list().find((metric) => metric.name === bare);
}

export async function readStatsRows(db: Sql, query: RowQuery, metric?: string): Promise<StatsRows> {
  const [traffic, scores] = await Promise.all([readTraffic(db, query), readScores(db, { ...query, only: { metric } })]);
  return { traffic, scores };
}

function readTraffic(db: Sql, query: RowQuery): Promise<TrafficRow[]> {
  return readSums(db, TRAFFIC, { ...query, keys: ['latency_bin'] }) as Promise<TrafficRow[]>;
}

function readScores(db: Sql, query: RowQuery): Promise<ScoreRow[]> {
  return readSums(db, SCORES, { ...query, keys: ['metric', 'metric_version', 'outcome', 'value_bin'] }) as Promise<
    ScoreRow[]
  >;
}

export function splitRows<Key>(rows: StatsRows, keyOf: (row: TrafficRow | ScoreRow) => Key): Map<Key, StatsRows> {
  const [traffic, scores] = [groupBy(rows.traffic, keyOf), groupBy(rows.scores, keyOf)];
  return new Map([...traffic].map(([key, part]) => [key, { traffic: part, scores: scores.get(key) ?? [] }]));
}

export function summarise({ traffic, scores }: StatsRows, registry: MetricRegistry): Stats {
  const [traces, priced] = [total(traffic, 'traces'), total(traffic, 'priced')];
  const metrics = [...groupBy(scores, (row) => `${row.metric}\0${row.metric_version}`).values()];
  return {
    traces,
    errors: total(traffic, 'errors'),
    latencyMs: traces > 0 ? latencyOf(traffic, traces) : null,
    tokens: { input: total(traffic, 'input_tokens'), output: total(traffic, 'output_tokens') },
    costUsd: priced > 0 ? total(traffic, 'cost_usd') : null,
    unpriced: traces - priced,
    metrics: metrics
      .map((rows) => summariseMetric(rows, traces, registry))
      .sort((a, b) => a.metric.localeCompare(b.metric) || b.count - a.count),
  };
}

function summariseMetric(rows: ScoreRow[], traces: number, registry: MetricRegistry): MetricStats {
  const { metric, metric_version: version } = rows[0] as ScoreRow;
  const having = (outcome: number): ScoreRow[] => rows.filter((row) => row.outcome === outcome);
  const valued = rows.filter((row) => row.outcome >= OUTCOMES.scored);
  const sums = valued.reduce(addSums, emptySums());
  const passes = passSums(rows);
  const scoresTraces =
    version !== EXTERNAL_VERSION && metric === unscopedName(metric) && !metric.startsWith(feedbackName(''));
  // Most metrics that declare no range are shares or yes-or-no, and a few equal values must not look certain.
  const inUnitRange = valued.every((row) => row.value_bin >= 0 && row.wx <= row.w * (1 + 1e-9));
  return {
    metric,
    version,
    count: sums.n,
    ...estimateMean(
      sums,
      (version === EXTERNAL_VERSION ? undefined : metricBehind(registry, metric)?.range) ??
        (inUnitRange ? [0, 1] : undefined),
    ),
    skipped: total(having(OUTCOMES.skipped), 'n'),
    failed: total(having(OUTCOMES.failed), 'n'),
    waiting: total(having(OUTCOMES.waiting), 'n'),
    unsampled: total([...having(OUTCOMES.unsampled), ...having(OUTCOMES.throttled)], 'n'),
    noChance: scoresTraces ? Math.max(0, traces - total(rows.filter(hadChance), 'n')) : null,
    passRate: passes.n > 0 ? estimateMean(passes, [0, 1]) : null,
    distribution: [...groupBy(valued, (row) => row.value_bin)]
      .map(([bin, part]) => ({ from: bin / 10, share: total(part, 'w') / sums.w }))
      .sort((a, b) => a.from - b.from),
  };
}

/** The sums of the scores that have a verdict, with 1 for a pass and 0 for the rest. */
export function passSums(rows: ScoreRow[]): Sums {
  const sums = emptySums();
  for (const { outcome, n, w, w2 } of rows) {
    const x = Number(outcome === OUTCOMES.passed);
    if (outcome >= OUTCOMES.notPassed) addSums(sums, { n, w, wx: w * x, w2, w2x: w2 * x, w2x2: w2 * x });
  }
  return sums;
}

/** A percentile is the mean latency of the bin that it falls in. */
function latencyOf(rows: TrafficRow[], traces: number): Stats['latencyMs'] {
  const bins = [...groupBy(rows, (row) => row.latency_bin)].sort(([a], [b]) => a - b);
  const percentile = (share: number): number => {
    let seen = 0;
    for (const [, bin] of bins) {
      seen += total(bin, 'traces');
      if (seen >= share * traces) return total(bin, 'duration_ms') / total(bin, 'traces');
    }
    return 0;
  };
  return {
    mean: total(rows, 'duration_ms') / traces,
    p50: percentile(0.5),
    p95: percentile(0.95),
    p99: percentile(0.99),
  };
}

function total<Column extends string>(rows: Record<Column, number>[], column: Column): number {
  return rows.reduce((sum, row) => sum + row[column], 0);
}
