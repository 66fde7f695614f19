import type { Measured, Problem } from '../../../model/alert.ts';
import type { GroupBy } from '../../../model/api/stats.ts';
import type { Filter } from '../../../model/filter.ts';
import { groupBy } from '../../../model/group-by.ts';
import type { Metric } from '../../../model/metric.ts';
import type { Sql } from '../../../store/schema.ts';
import { HAS_VALUE, SCORES } from '../../../store/statistics/rollups.ts';
import { readSums, type SumQuery } from '../../../store/statistics/sums.ts';
import { OUTCOMES } from '../../../store/traces/score-columns.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import { addSums, emptySums, estimateMean, rescale, type Sums } from '../../stats/interval.ts';
import { metricBehind, passSums, type ScoreRow } from '../read-stats.ts';

/** One version of one metric on one slice. Its values are scaled to run from 0, the worst, to 1. */
export type Series = Pick<Problem, 'metric' | 'version' | 'measure' | 'slice'> & {
  periods: Sums[];
  /** What 0 and 1 stand for. */
  scale: [worst: number, best: number];
};

export type SeriesQuery = Pick<SumQuery<never>, 'among'> & {
  filter: Filter;
  by: GroupBy[];
  periodStarts: number[];
  metric?: string;
};

/** Sums from which series can be made by any part of `by`. */
export type SeriesSums = Pick<SeriesQuery, 'by' | 'periodStarts'> & { rows: ScoreRow[] };

export async function readSeriesSums(db: Sql, query: SeriesQuery): Promise<SeriesSums> {
  const { filter, by, among, periodStarts, metric } = query;
  const rows = (await readSums(db, SCORES, {
    filter: { ...filter, from: periodStarts[0] },
    keys: ['metric', 'metric_version', 'outcome'],
    only: { metric },
    condition: HAS_VALUE,
    groupBy: by,
    among,
    periodStarts,
  })) as ScoreRow[];
  return { by, periodStarts, rows };
}

/** Pass rates, or for a metric that gives no verdicts its mean. One with neither verdicts nor a range is left out. */
export function seriesIn(sums: SeriesSums, by: GroupBy[], registry: MetricRegistry): Series[] {
  const places = by.map((key) => sums.by.indexOf(key));
  const groupOf = ({ group }: ScoreRow): (string | null)[] => places.map((place) => group[place] ?? null);
  const parts = groupBy(sums.rows, (row) => JSON.stringify([row.metric, row.metric_version, groupOf(row)]));
  return [...parts.values()].flatMap((part) => {
    const first = part[0] as ScoreRow;
    const measure = part.some(({ outcome }) => outcome > OUTCOMES.scored) ? 'passRate' : 'mean';
    const scale = measure === 'passRate' ? UNIT : scaleOf(metricBehind(registry, first.metric), part);
    if (!scale) return [];
    const [worst, best] = scale;
    const periods = sums.periodStarts.map(() => NO_VALUES);
    for (const row of part) {
      const added =
        measure === 'passRate' ? passSums([row]) : rescale(row, 1 / (best - worst), -worst / (best - worst));
      periods[row.period] = addSums(addSums(emptySums(), periods[row.period] as Sums), added);
    }
    const slice = Object.fromEntries(groupOf(first).map((value, i) => [by[i], value]));
    return { metric: first.metric, version: first.metric_version, measure, slice, periods, scale };
  });
}

/** Shared by all empty periods, which are most of a quiet slice's. */
const NO_VALUES = emptySums();

const UNIT: Series['scale'] = [0, 1];

function scaleOf(metric: Metric | undefined, rows: ScoreRow[]): Series['scale'] | undefined {
  const periods = Array.from(groupBy(rows, ({ period }) => period).values(), (part) =>
    part.reduce(addSums, emptySums()),
  );
  const looksLikeShare = periods.every(({ w, wx, w2x, w2x2 }) => wx >= 0 && wx <= w && w2x2 <= w2x + 1e-9);
  const range = metric?.range ?? (looksLikeShare ? UNIT : undefined);
  if (!range || metric?.better === 'zero') return undefined;
  return metric?.better === 'lower' ? [range[1], range[0]] : range;
}

/** Sums from a series, in the metric's own units. */
export function measured({ scale: [worst, best] }: Series, sums: Sums): Measured {
  const range = [Math.min(worst, best), Math.max(worst, best)] as const;
  return { ...estimateMean(rescale(sums, best - worst, worst), range), count: Math.round(sums.n) };
}

export function totalOf({ periods }: Series): Sums {
  return periods.reduce((total, period) => addSums(total, period), emptySums());
}
