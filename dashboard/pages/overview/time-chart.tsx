import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, type RefObject, useEffect, useRef } from 'react';
import { CartesianGrid, ComposedChart, ReferenceLine, Tooltip, XAxis, YAxis, type YAxisProps } from 'recharts';
import type { Filter } from '../../../model/filter.ts';
import { Loading } from '../../components/states.tsx';
import { useScope } from '../../lib/scope.ts';
import { type Clock, DAY, useClock } from '../../lib/time.ts';
import classes from './overview.module.css';
import type { Period } from './use-series.ts';
import { useTurn } from './use-turn.ts';

/** A moment to mark, such as a release. */
export type Marker = { atMs: number; label: string };

type TimeChartProps = {
  label: string;
  periods: Period[];
  markers: Marker[];
  axis: Pick<YAxisProps, 'domain' | 'ticks' | 'tickFormatter' | 'allowDecimals'>;
  /** What a period's tooltip says. */
  describe: (period: Period) => ReactNode;
  /** Narrows the traces that a period leads to. */
  filter?: Filter;
  children: ReactNode;
};

const HEIGHT = 124;
const TICK = { fontSize: 11, fill: 'var(--mantine-color-dimmed)' };
const MAX_LABELLED_MARKERS = 4;

/** The frame of every chart over time. A click or Enter on a period opens its traces. */
export function TimeChart({ label, periods, markers, axis, describe, filter, children }: TimeChartProps): ReactNode {
  const clock = useClock();
  const scope = useScope();
  const navigate = useNavigate();
  const active = useRef<Period>(undefined);
  const isDrawn = useTurn();
  if (!isDrawn) return <Loading rows={1} height={HEIGHT} />;
  const [from, to] = [periods[0]?.fromMs ?? 0, periods.at(-1)?.toMs ?? 0];
  const open = (): void => {
    if (!active.current) return;
    const [start, end] = [active.current.fromMs, active.current.toMs].map((ms) => new Date(ms).toISOString());
    void navigate({ to: '/traces', search: scope.narrowed({ ...filter, from: start, to: end }) });
  };
  const shown = markers.filter(({ atMs }) => atMs > from && atMs < to);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: the chart inside has the focus and a role
    <div className={classes.chart} onClick={open} onKeyDownCapture={(event) => event.key === 'Enter' && open()}>
      <ComposedChart
        responsive
        width="100%"
        height={HEIGHT}
        data={periods}
        margin={{ top: 17, right: 4, bottom: 0, left: 0 }}
        aria-label={`${label} over time`}
        barSize={`${Math.min(8, 70 / periods.length)}%`}
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          type="number"
          dataKey={middleOf}
          domain={[from, to]}
          ticks={ticksOf(periods, clock)}
          tickFormatter={(ms) => (to - from > 3 * DAY || clock.time(ms) === '00:00' ? clock.day(ms) : clock.time(ms))}
          tick={TICK}
          tickLine={false}
          stroke="var(--line)"
          height={20}
          minTickGap={16}
        />
        <YAxis tick={TICK} tickLine={false} axisLine={false} width="auto" tickCount={3} interval={0} {...axis} />
        {children}
        {shown.map(({ atMs, label: value }) => (
          <ReferenceLine
            key={`${atMs} ${value}`}
            x={atMs}
            stroke="var(--mantine-color-dimmed)"
            strokeDasharray="3 3"
            label={shown.length <= MAX_LABELLED_MARKERS && { ...TICK, value, position: 'top', offset: 5 }}
          />
        ))}
        <Tooltip
          filterNull={false}
          isAnimationActive={false}
          cursor={{ stroke: 'var(--accent)' }}
          content={({ active: isActive, activeIndex }) => {
            const period = isActive ? periods[Number(activeIndex)] : undefined;
            return (
              period && (
                <Tip period={period} markers={shown} active={active}>
                  {period.traces > 0 ? describe(period) : 'No traces'}
                </Tip>
              )
            );
          }}
        />
      </ComposedChart>
    </div>
  );
}

type TipProps = { period: Period; markers: Marker[]; active: RefObject<Period | undefined>; children: ReactNode };

function Tip({ period, markers, active, children }: TipProps): ReactNode {
  const clock = useClock();
  useEffect(() => {
    active.current = period;
    return () => {
      active.current = undefined;
    };
  }, [active, period]);
  const released = markers.filter(({ atMs }) => atMs >= period.fromMs && atMs < period.toMs);
  return (
    <div className={classes.tip} role="status">
      <small>{clock.period(period.fromMs, period.toMs)}</small>
      <div>{children}</div>
      {released.length > 0 && <small>First seen: {released.map(({ label }) => label).join(', ')}</small>}
    </div>
  );
}

function middleOf({ fromMs, toMs }: Period): number {
  return (fromMs + toMs) / 2;
}

/** Starts of periods, and in a long chart only of days. */
function ticksOf(periods: Period[], clock: Clock): number[] {
  const starts = periods.slice(1).map(({ fromMs }) => fromMs);
  const days = starts.filter((ms) => clock.time(ms) === '00:00');
  return days.length >= 3 ? days : starts;
}
