import type { Measured, Problem } from '../../../model/alert.ts';
import type { GroupBy } from '../../../model/api/stats.ts';
import { type Filter, inStatistics } from '../../../model/filter.ts';
import { groupBy } from '../../../model/group-by.ts';
import type { Sql } from '../../../store/schema.ts';
import { findWorst } from '../../../store/statistics/problems.ts';
import { readReleases } from '../../../store/statistics/releases.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import { type Exposure, exposureOf, findDrop, levelOf, strengthOfDrop } from '../../stats/drop.ts';
import { addSums, emptySums, type Sums, subtractSums } from '../../stats/interval.ts';
import { lookBack } from '../../stats/periods.ts';
import { metricBehind } from '../read-stats.ts';
import {
  measured,
  readSeriesSums,
  type Series,
  type SeriesQuery,
  type SeriesSums,
  seriesIn,
  totalOf,
} from './series.ts';

/** A slice that is watched, and what is wrong with it, if anything. `level` is where its values should be. */
export type Watched = {
  series: Series;
  exposure: Exposure;
  fault?: { kind: Problem['kind']; before: Sums; after: Sums; level: number; fromMs?: number; against: string };
};

export type Watch = Omit<SeriesQuery, 'periodStarts'> & { db: Sql; registry: MetricRegistry; now: number };

/** The last two weeks of each slice. `watchVersions` needs them `byVersion`, which serves `watchPeriods` too. */
export function readHistory(watch: Watch, { byVersion }: { byVersion: boolean }): Promise<SeriesSums> {
  const by = byVersion ? withVersion(watch.by) : watch.by;
  return readSeriesSums(watch.db, { ...watch, by, periodStarts: lookBack(watch.now) });
}

function withVersion(by: GroupBy[]): GroupBy[] {
  return [...new Set<GroupBy>(['service', ...by, 'version'])];
}

/** Compares each slice with its own last two weeks. `earliestOf` gives the first time at which a fall may begin. */
export function watchPeriods(watch: Watch, history: SeriesSums, earliestOf: (series: Series) => number): Watched[] {
  const { periodStarts } = history;
  const all = seriesIn(history, watch.by, watch.registry);
  return all.map((series) => {
    const exposure = exposureOf(series.periods, periodStarts, watch.now, all.length);
    const earliest = periodStarts.findIndex((start) => start >= earliestOf(series));
    const drop = earliest < 0 ? undefined : findDrop(series.periods, exposure, earliest);
    return {
      series,
      exposure,
      fault: drop && { ...drop, kind: 'period', fromMs: periodStarts[drop.at], against: 'before' },
    };
  });
}

/** Compares the latest version of each service with the one before it, slice by slice, from `earliestOf` on. */
export async function watchVersions(
  watch: Watch,
  history: SeriesSums,
  earliestOf: (series: Series) => number = () => 0,
): Promise<Watched[]> {
  const { periodStarts } = history;
  const all = seriesIn(history, withVersion(watch.by), watch.registry);
  const releases = await readReleases(watch.db, watch.filter);
  const rankOf = ({ slice }: Series): number =>
    releases.findIndex(({ service, version }) => service === slice.service && version === slice.version);
  const lines = groupBy(
    all.filter((series) => rankOf(series) >= 0),
    ({ metric, version, slice }) => JSON.stringify([metric, version, { ...slice, version: null }]),
  );
  return [...lines.values()].map((line) => {
    const [series, previous] = line.sort((a, b) => rankOf(b) - rankOf(a)) as [Series, Series?];
    const exposure = exposureOf(series.periods, periodStarts, watch.now, lines.size);
    const earliest = earliestOf(series);
    const periods = series.periods.filter((_, i) => (periodStarts[i] as number) >= earliest);
    const fault = previous && faultAgainst(totalOf(previous), { ...series, periods }, exposure);
    return {
      series,
      exposure,
      fault: fault && { ...fault, kind: 'version', against: `in version ${previous.slice.version}` },
    };
  });
}

/** Compares each slice with all the others together. */
export function watchPeers(sums: SeriesSums, by: GroupBy, registry: MetricRegistry): Watched[] {
  const [fromMs] = sums.periodStarts;
  const all = seriesIn(sums, [by], registry);
  return [...groupBy(all, ({ metric, version }) => `${metric}\0${version}`).values()].flatMap((peers) => {
    const whole = peers.reduce((sums, series) => addSums(sums, totalOf(series)), emptySums());
    return peers.map((series): Watched => {
      const exposure = { perMonth: 0, slices: all.length };
      const fault = faultAgainst(subtractSums({ ...whole }, totalOf(series)), series, exposure);
      return { series, exposure, fault: fault && { ...fault, kind: 'peers', fromMs, against: 'for the rest' } };
    });
  });
}

function faultAgainst(
  before: Sums,
  series: Series,
  exposure: Exposure,
): { before: Sums; after: Sums; level: number } | undefined {
  const after = totalOf(series);
  return strengthOfDrop(before, after, exposure) >= 1 ? { before, after, level: levelOf(before) } : undefined;
}

/** Puts a fault into words, and finds its worst traces. */
export async function describeFault(
  { db, registry, filter }: Watch,
  series: Series,
  fault: NonNullable<Watched['fault']>,
): Promise<Problem> {
  const { metric, version, measure, slice } = series;
  const [observed, baseline] = [measured(series, fault.after), measured(series, fault.before)];
  const narrowed = narrow({ ...filter, from: fault.fromMs }, slice);
  return {
    kind: fault.kind,
    metric,
    version,
    measure,
    slice,
    observed,
    baseline,
    message: `${statement(series, observed)}, against ${figure(measure, baseline)} ${fault.against}.`,
    filter: narrowed,
    worstTraces: await findWorst(db, narrowed, { metric, better: metricBehind(registry, metric)?.better }),
  };
}

/** The filter for one slice of what `filter` matches. A filter cannot ask for a missing value, so that is left open. */
export function narrow(filter: Filter, slice: Problem['slice']): Filter {
  return Object.entries(slice).reduce<Filter>((narrowed, [key, value]) => {
    if (value === null) return narrowed;
    if (!key.startsWith('metadata.')) return Object.assign(narrowed, { [key]: value });
    return Object.assign(narrowed, { metadata: { ...narrowed.metadata, [key.slice('metadata.'.length)]: value } });
  }, inStatistics(filter));
}

/** As in `The pass rate of safety for flow chat is 80.0% (75.1% to 84.2%, n = 300)`. */
export function statement(
  { metric, measure, slice }: Pick<Problem, 'metric' | 'measure' | 'slice'>,
  observed: Measured,
): string {
  const where = Object.entries(slice).map(([key, value]) => `${key} ${value ?? '(none)'}`);
  const subject = measure === 'passRate' ? `The pass rate of ${metric}` : metric;
  return `${subject}${where.length > 0 ? ` for ${where.join(', ')}` : ''} is ${figure(measure, observed)}`;
}

function figure(measure: Problem['measure'], { mean, low, high, count }: Measured): string {
  const interval =
    low === null || high === null ? '' : `${formatValue(measure, low)} to ${formatValue(measure, high)}, `;
  return `${formatValue(measure, mean ?? 0)} (${interval}n = ${count})`;
}

export function formatValue(measure: Problem['measure'], value: number): string {
  return measure === 'passRate' ? `${(value * 100).toFixed(1)}%` : String(Number(value.toPrecision(3)));
}
