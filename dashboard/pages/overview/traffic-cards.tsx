import type { ReactNode } from 'react';
import { Bar, Line } from 'recharts';
import type { Stats } from '../../../model/api/stats.ts';
import {
  counted,
  formatCompact,
  formatCost,
  formatCount,
  formatDuration,
  formatPercent,
  UNKNOWN,
} from '../../lib/format.ts';
import { CardGrid, ChartCard } from './chart-card.tsx';
import classes from './overview.module.css';
import { type Marker, TimeChart } from './time-chart.tsx';
import type { Period } from './use-series.ts';

const BAR = { isAnimationActive: false, maxBarSize: 16, stackId: 'stack', fill: 'var(--accent)', fillOpacity: 0.75 };
const LINE = {
  isAnimationActive: false,
  stroke: 'var(--accent)',
  strokeWidth: 1.75,
  dot: { r: 1, fill: 'var(--accent)' },
};
const COUNTS = { tickFormatter: formatCompact, allowDecimals: false };

export function TrafficCards({ total, ...chart }: { total: Stats; periods: Period[]; markers: Marker[] }): ReactNode {
  const { traces, errors, latencyMs, tokens, costUsd } = total;
  return (
    <CardGrid title="Traffic" narrow>
      <ChartCard title="Traces" headline={<Figure value={formatCount(traces)} />}>
        <TimeChart {...chart} label="Traces" axis={COUNTS} describe={(period) => counted(period.traces, 'trace')}>
          <Bar {...BAR} dataKey="traces" />
        </TimeChart>
      </ChartCard>
      <ChartCard
        title="Failed runs"
        filter={{ error: true }}
        headline={
          <Figure value={formatCount(errors)} note={`${formatPercent(errors / traces)} of ${formatCount(traces)}`} />
        }
      >
        <TimeChart
          {...chart}
          label="Failed runs"
          filter={{ error: true }}
          axis={COUNTS}
          describe={(period) => `${formatCount(period.errors)} of ${counted(period.traces, 'run')} failed`}
        >
          <Bar {...BAR} dataKey="errors" fill="var(--bad)" />
        </TimeChart>
      </ChartCard>
      <ChartCard
        title="Latency"
        headline={
          <Figure value={formatDuration(latencyMs?.p50)} note={`median, p95 ${formatDuration(latencyMs?.p95)}`} />
        }
      >
        <TimeChart
          {...chart}
          label="Latency"
          axis={{ tickFormatter: (ms) => formatDuration(ms).replace(' ', '\u00a0') }}
          describe={latencyOf}
        >
          <Line {...LINE} dataKey={(period: Period) => period.latencyMs?.p95 ?? null} opacity={0.4} />
          <Line {...LINE} dataKey={(period: Period) => period.latencyMs?.p50 ?? null} />
        </TimeChart>
      </ChartCard>
      <ChartCard
        title="Tokens"
        headline={
          <Figure
            value={tokens.input + tokens.output > 0 ? formatCompact(tokens.input + tokens.output) : UNKNOWN}
            note={tokensOf(total)}
          />
        }
      >
        <TimeChart {...chart} label="Tokens" axis={COUNTS} describe={tokensOf}>
          <Bar {...BAR} dataKey="tokens.output" />
          <Bar {...BAR} dataKey="tokens.input" fillOpacity={0.35} />
        </TimeChart>
      </ChartCard>
      <ChartCard title="Cost" headline={<Figure value={formatCost(costUsd)} note={unpricedOf(total)} />}>
        {costUsd === null ? (
          <p className={classes.absent}>
            <span>
              No cost is known. Give these models a price under <code>prices</code> in the config.
            </span>
          </p>
        ) : (
          <TimeChart
            {...chart}
            label="Cost"
            axis={{ tickFormatter: formatCost }}
            describe={(period) => `${formatCost(period.costUsd)} ${unpricedOf(period)}`}
          >
            <Bar {...BAR} dataKey="costUsd" />
          </TimeChart>
        )}
      </ChartCard>
    </CardGrid>
  );
}

function Figure({ value, note }: { value: string; note?: string }): ReactNode {
  return (
    <span className={classes.figure}>
      <b>{value}</b> <small>{note}</small>
    </span>
  );
}

function latencyOf({ latencyMs, traces }: Stats): string {
  return `Median ${formatDuration(latencyMs?.p50)}, p95 ${formatDuration(latencyMs?.p95)}, n=${formatCount(traces)}`;
}

function tokensOf({ tokens: { input, output } }: Stats): string {
  return input + output > 0 ? `${formatCompact(input)} in, ${formatCompact(output)} out` : 'none recorded';
}

function unpricedOf({ unpriced }: Stats): string {
  return unpriced > 0 ? `${formatCount(unpriced)} unpriced` : '';
}
