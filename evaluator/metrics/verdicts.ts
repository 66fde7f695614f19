import type { Metric, Verdict } from '../../model/metric.ts';

/** The scale of a metric that only passes (1) or fails (0), or whose share must be complete. */
export const PASS_OR_FAIL = { range: [0, 1], passMark: 1 } satisfies Partial<Metric>;

/** The metric does not apply to this case. */
export function skip(reason: string): Verdict {
  return { status: 'skipped', reason };
}

/** The case was scored and did not pass. */
export function miss(explanation: string): Verdict {
  return { value: 0, explanation };
}
