import type { Alert, Measured, Problem } from '../../../model/alert.ts';
import type { Stats } from '../../../model/api/stats.ts';
import { findWorst } from '../../../store/statistics/problems.ts';
import { estimateShare } from '../../stats/interval.ts';
import { formatValue, narrow, statement } from '../insights/problems.ts';
import { metricBehind, readStatsRows, splitRows, summarise } from '../read-stats.ts';
import { type Check, type Reading, sliceKeyOf } from './reading.ts';

type Threshold = NonNullable<Alert['threshold']>;
type Figure = { version: string; observed: Measured };

const exact = (value: number | null | undefined, count: number): Measured => ({
  mean: value ?? null,
  low: null,
  high: null,
  count,
});

const TRAFFIC: Record<string, { column: 'error' | 'duration_ms' | 'cost_usd'; of(stats: Stats): Measured }> = {
  error_rate: { column: 'error', of: ({ errors, traces }) => ({ ...estimateShare(errors, traces), count: traces }) },
  latency_p95_ms: { column: 'duration_ms', of: ({ latencyMs, traces }) => exact(latencyMs?.p95, traces) },
  cost_usd: { column: 'cost_usd', of: ({ costUsd, traces }) => exact(costUsd, traces) },
};

/** A slice is at fault when its whole 95% interval is past the threshold, and healthy when its estimate is not. */
export async function readThresholds(
  { db, registry, alert, latest, now }: Check,
  threshold: Threshold,
): Promise<Map<string, Reading>> {
  const { metric, by } = alert;
  const { below, above } = threshold;
  const traffic = Object.hasOwn(TRAFFIC, metric) ? TRAFFIC[metric] : undefined;
  const measure = traffic ? 'mean' : threshold.of;
  const filter = { ...alert.filter, from: Math.round(now - threshold.windowMinutes * 60_000) };
  const isPast = (value: number): boolean => value < (below ?? -Infinity) || value > (above ?? Infinity);
  const readings = new Map<string, Reading>();

  const rows = await readStatsRows(db, { filter, groupBy: by && [by] }, metric);
  for (const [value, part] of splitRows(rows, (row) => row.group[0] ?? null)) {
    const slice = by ? { [by]: value } : {};
    const stats = summarise(part, registry);
    const figures = traffic ? [{ version: '', observed: traffic.of(stats) }] : figuresOf(stats, measure);
    for (const { version, observed } of figures) {
      const { mean, low, high, count } = observed;
      if (mean === null) continue;
      const describe = async (): Promise<Problem> => {
        const narrowed = narrow(filter, slice);
        const limit = `${below === undefined ? 'above' : 'below'} ${formatValue(measure, below ?? above ?? 0)}`;
        const message = `${statement({ metric, measure, slice }, observed)} over the last ${threshold.windowMinutes} minutes, which is ${limit}.`;
        const worstTraces = await findWorst(
          db,
          narrowed,
          traffic ?? { metric, better: metricBehind(registry, metric)?.better },
        );
        return {
          kind: 'threshold',
          metric,
          version,
          measure,
          slice,
          observed,
          baseline: null,
          message,
          filter: narrowed,
          worstTraces,
        };
      };
      const isCertain = (traffic || count > 1) && isPast(low ?? mean) && isPast(high ?? mean);
      const key = sliceKeyOf({ metric, version, slice });
      // With no interval to keep firing and resolving apart, a figure that hovers at the threshold would flap.
      const margin = low === null && (latest.get(key)?.incident.firedMs ?? 0) > filter.from ? 0.1 : 0;
      readings.set(key, {
        healthy: !isPast(mean * (1 + margin)) && !isPast(mean * (1 - margin)),
        fault: isCertain ? { describe } : undefined,
      });
    }
  }
  return readings;
}

function figuresOf({ metrics }: Stats, measure: Problem['measure']): Figure[] {
  return metrics.flatMap(({ version, count, passRate, mean, low, high }) => {
    const estimate = measure === 'passRate' ? passRate : { mean, low, high };
    return estimate ? { version, observed: { ...estimate, count } } : [];
  });
}
