import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Area, Line, useYAxisScale } from 'recharts';
import type { MetricStats, Stats } from '../../../model/api/stats.ts';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { counted, formatCount, formatScore } from '../../lib/format.ts';
import { scoreFilter, useMetricInfo } from '../../lib/metrics.ts';
import { useScope } from '../../lib/scope.ts';
import { CardGrid, ChartCard } from './chart-card.tsx';
import classes from './overview.module.css';
import { type Marker, TimeChart } from './time-chart.tsx';
import type { Period } from './use-series.ts';

type ScoreCardsProps = { metrics: MetricStats[]; periods: Period[]; markers: Marker[] };

/** The same metric and version among other statistics. */
export function matching({ metrics }: Stats, { metric, version }: MetricStats): MetricStats | undefined {
  return metrics.find((other) => other.metric === metric && other.version === version);
}

/** A metric's name, with its version if several have scores. */
export function titleOf({ metric, version }: MetricStats, all: MetricStats[]): string {
  return all.filter((other) => other.metric === metric).length > 1 ? `${metric} (${version})` : metric;
}

export function ScoreCards({ metrics, periods, markers }: ScoreCardsProps): ReactNode {
  const applied = metrics.filter(({ count, failed }) => count + failed > 0);
  const skipped = metrics.filter((metric) => !applied.includes(metric)).map((metric) => titleOf(metric, metrics));
  return (
    <CardGrid
      title="Scores"
      note={`Means with 95% intervals.${markers.length > 0 ? ' Dashed lines mark releases.' : ''}`}
    >
      {applied.map((metric) => (
        <ScoreCard
          key={`${metric.metric} ${metric.version}`}
          title={titleOf(metric, metrics)}
          {...{ metric, periods, markers }}
        />
      ))}
      {skipped.length > 0 && <p className={classes.absent}>Skipped on every trace: {skipped.join(', ')}</p>}
    </CardGrid>
  );
}

function ScoreCard({
  title,
  metric,
  periods,
  markers,
}: {
  title: string;
  metric: MetricStats;
  periods: Period[];
  markers: Marker[];
}): ReactNode {
  const scope = useScope();
  const of = (period: Period): MetricStats | undefined => matching(period, metric);
  const bandOf = (period: Period): [number, number] | null => {
    const { low = null, high = null } = of(period) ?? {};
    return low === null || high === null ? null : [low, high];
  };
  const filter = scoreFilter(metric.metric, {});
  const { description, better } = useMetricInfo(metric.metric) ?? {};
  const failing = metric.passRate !== null && (metric.passRate.mean ?? 1) < 1;
  return (
    <ChartCard
      title={title}
      hint={description ?? undefined}
      filter={filter}
      headline={<EstimateText estimate={metric} count={metric.count} large />}
      footnote={[
        better === 'lower' && 'Lower is better.',
        better === 'zero' && 'Nearer to zero is better.',
        metric.failed > 0 && `${formatCount(metric.failed)} could not be scored.`,
        metric.waiting > 0 && `${formatCount(metric.waiting)} waiting.`,
        uncovered(metric),
      ]
        .filter(Boolean)
        .join(' ')}
      aside={
        failing && (
          <Link
            to="/traces"
            search={scope.narrowed(scoreFilter(metric.metric, { passed: false }))}
            aria-label={`Failures of ${title}`}
          >
            Failures
          </Link>
        )
      }
    >
      <TimeChart
        label={title}
        {...{ periods, markers, filter }}
        axis={axisOf(periods.flatMap((period) => bandOf(period) ?? of(period)?.mean ?? []))}
        describe={(period) => <Outcomes stats={of(period)} />}
      >
        <Area
          type="monotone"
          dataKey={bandOf}
          stroke="none"
          fill="var(--accent)"
          fillOpacity={0.16}
          activeDot={false}
          isAnimationActive={false}
          dot={false}
        />
        <Line
          type="monotone"
          dataKey={(period: Period) => of(period)?.mean ?? null}
          stroke="var(--accent)"
          strokeWidth={1.75}
          isAnimationActive={false}
          dot={({ cx, cy, index }) => {
            // A period between two gaps has no line or band, so it gets a dot and a whisker.
            const [before, period, after] = [-1, 0, 1].map((step) => periods[index + step]);
            const isAlone = period && [before, after].every((other) => !(other && of(other)?.count));
            return isAlone && cy != null ? <Whisker key={index} x={cx ?? 0} y={cy} band={bandOf(period)} /> : null;
          }}
        />
      </TimeChart>
    </ChartCard>
  );
}

/** Traffic that had no chance of being sampled, which no weighting can stand for. */
function uncovered({ noChance, noChanceByFlow = [] }: MetricStats): string | undefined {
  if (!noChance) return undefined;
  const flows = noChanceByFlow.slice(0, 2).map(({ flow }) => flow);
  const where = flows.length === 0 ? '' : ` (${flows.join(', ')}${noChanceByFlow.length > 2 ? ', …' : ''})`;
  return `Says nothing of ${counted(noChance, 'trace')} that no rule could choose${where}.`;
}

function Whisker({ x, y, band }: { x: number; y: number; band: [number, number] | null }): ReactNode {
  const scale = useYAxisScale();
  return (
    <g>
      {band && (
        <line
          x1={x}
          x2={x}
          y1={scale?.(band[0])}
          y2={scale?.(band[1])}
          stroke="var(--accent)"
          strokeWidth={5}
          opacity={0.25}
        />
      )}
      <circle cx={x} cy={y} r={2.5} fill="var(--accent)" />
    </g>
  );
}

function Outcomes({ stats }: { stats: MetricStats | undefined }): ReactNode {
  if (!stats) return 'No scores';
  return (
    <>
      <EstimateText estimate={stats} count={stats.count} />
      {stats.skipped > 0 && <div>{formatCount(stats.skipped)} skipped</div>}
      {stats.failed > 0 && <div>{formatCount(stats.failed)} could not be scored</div>}
    </>
  );
}

/** Shares are drawn on 0 to 1 or its upper half, so that noise never looks like a cliff. */
function axisOf(values: number[]): Parameters<typeof TimeChart>[0]['axis'] {
  if (values.some((value) => value < 0 || value > 1)) return { domain: ['auto', 'auto'], tickFormatter: formatScore };
  const low = values.every((value) => value >= 0.5) ? 0.5 : 0;
  return { domain: [low, 1], ticks: [low, (low + 1) / 2, 1], tickFormatter: formatScore };
}
