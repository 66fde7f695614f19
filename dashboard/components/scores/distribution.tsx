import type { ReactNode } from 'react';
import type { MetricStats } from '../../../model/api/stats.ts';
import { formatPercent } from '../../lib/format.ts';
import classes from './scores.module.css';

const BARS = 10;

/** A small histogram of a metric's values, over 0 to 1 or as much more as they cover. */
export function Distribution({ bins }: { bins: MetricStats['distribution'] }): ReactNode {
  const low = Math.min(0, Math.floor(bins[0]?.from ?? 0));
  const high = Math.max(1, Math.ceil(bins.at(-1)?.from ?? 1));
  const width = (high - low) / BARS;
  const barOf = (value: number): number => Math.min(BARS - 1, Math.floor((value - low) / width + 1e-6));
  const bars = Array.from({ length: BARS }, (_, bar) => {
    const share = bins.reduce((sum, bin) => sum + (barOf(bin.from) === bar ? bin.share : 0), 0);
    const [from, to] = [bar, bar + 1].map((edge) => (low + edge * width).toFixed(1));
    return { share, label: `${from} to ${to}: ${formatPercent(share)}` };
  });
  const tallest = Math.max(...bars.map(({ share }) => share));
  const described = bars.flatMap(({ share, label }) => (share > 0 ? [label] : [])).join(', ');
  return (
    <span className={classes.distribution} role="img" aria-label={`Distribution. ${described}`}>
      {bars.map(({ share, label }) => (
        <span key={label} title={label} style={{ height: share > 0 ? `max(2px, ${(share / tallest) * 100}%)` : 0 }} />
      ))}
    </span>
  );
}
