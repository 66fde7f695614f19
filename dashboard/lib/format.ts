/** Stands where a value is not known. It is never written as zero. */
export const UNKNOWN = '–';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const significant = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const small = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });

export function formatCount(count: number): string {
  return count < 100_000 ? count.toLocaleString('en') : compact.format(count);
}

/** `counted(2, 'trace')` is "2 traces". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Never rounds to a perfect 1 or to 0, which would hide a rare failure or success. */
export function formatScore(value: number | null): string {
  if (value === null) return UNKNOWN;
  const size = Math.abs(value);
  if (size >= 100) return size < 1e15 ? compact.format(value) : value.toExponential(1);
  if (size > 1e-9 && size < 0.005) return size < 0.0001 ? value.toExponential(0) : small.format(value);
  if (size >= 0.995 && size < 1 - 1e-9) return Math.min(value, 0.999).toFixed(3);
  return value.toFixed(2);
}

export function formatPercent(share: number): string {
  if (share > 0 && share < 0.001) return '<0.1%';
  if (share > 0.999 && share < 1 - 1e-9) return '>99.9%';
  return `${Number((share * 100).toFixed(1))}%`;
}

export function formatDuration(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return UNKNOWN;
  if (ms < 999.5) return `${ms < 1 ? Number(ms.toFixed(2)) : Math.round(ms)} ms`;
  if (ms < 60_000) return `${significant.format(ms / 1000)} s`;
  return ms < 3_600_000 ? `${significant.format(ms / 60_000)} min` : `${significant.format(ms / 3_600_000)} h`;
}

export function formatCost(usd: number | null): string {
  if (usd === null) return UNKNOWN;
  if (usd >= 1000) return `$${formatCount(Math.round(usd))}`;
  return `$${usd >= 0.1 ? usd.toFixed(2) : small.format(usd)}`;
}

/** 1.2K */
export function formatCompact(count: number): string {
  return compact.format(count);
}
