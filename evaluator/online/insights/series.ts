import type { Measured, Problem } from '../../../model/alert.ts';
import type { GroupBy } from '../../../model/api/stats.ts';
import type { Filter } from '../../../model/filter.ts';
import { groupBy } from '../../../model/group-by.ts';
import type { Metric } from '../../../model/metric.ts';
import type { Sql } from '../../../store/schema.ts';
import { SCORES } from '../../../store/statistics/rollups.ts';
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

/** Pass rates, or for a metric that gives no verdicts its mean. One with neither verdicts nor a range is left out. */
export async function readSeries(db: Sql, registry: MetricRegistry, query: SeriesQuery): Promise<Series[]> {
  const { filter, by, among, periodStarts, metric } = query;
  const rows = (await readSums(db, SCORES, {
    filter: { ...filter, from: periodStarts[0] },
    keys: ['metric', 'metric_version', 'outcome'],
    only: { metric },
    groupBy: by,
    among,
    periodStarts,
  })) as ScoreRow[];
  const valued = rows.filter(({ outcome }) => outcome >= OUTCOMES.scored);
  return [...groupBy(valued, (row) => JSON.stringify([row.metric, row.metric_version, row.group])).values()].flatMap(
    (part) => {
      const { metric: name, metric_version: version, group } = part[0] as ScoreRow;
      const measure = part.some(({ outcome }) => outcome > OUTCOMES.scored) ? 'passRate' : 'mean';
      const scale = measure === 'passRate' ? UNIT : scaleOf(metricBehind(registry, name), part);
      if (!scale) return [];
      const [worst, best] = scale;
      const periods = periodStarts.map(() => NO_VALUES);
      for (const row of part) {
        const sums =
          measure === 'passRate' ? passSums([row]) : rescale(row, 1 / (best - worst), -worst / (best - worst));
        periods[row.period] = addSums(addSums(emptySums(), periods[row.period] as Sums), sums);
      }
      const slice = Object.fromEntries(by.map((key, i) => [key, group[i] ?? null]));
      return { metric: name, version, measure, slice, periods, scale };
    },
  );
}

/** Shared by all empty periods, which are most of a quiet slice's. */
const NO_VALUES = emptySums();

const UNIT: Series['scale'] = [0, 1];

function scaleOf(metric: Metric | undefined, rows: ScoreRow[]): Series['scale'] | undefined {
  const looksLikeShare = rows.every(({ w, wx, w2x, w2x2 }) => wx >= 0 && wx <= w && w2x2 <= w2x + 1e-9);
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
