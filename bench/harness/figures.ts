export type Goal = { least: number } | { most: number };

/** One row of the report, as one run measured it. */
export type Figure = {
  what: string;
  value: number;
  unit: string;
  goal?: Goal;
  /** What the same run measured to compare it with. This goal is for the ratio of the two. */
  against?: { name: string; value: number; goal?: Goal };
};

/** The least value that `share` of the values do not exceed. */
export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)] ?? Number.NaN;
}

export function median(values: number[]): number {
  const negated = values.map((value) => -value);
  return (percentile(values, 0.5) - percentile(negated, 0.5)) / 2;
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function formatNumber(value: number): string {
  return value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}
