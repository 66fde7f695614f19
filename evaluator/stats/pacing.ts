/** A day's budget and its use, in calls. */
export type BudgetState = {
  total: number;
  /** Not yet spent or promised to a job. */
  left: number;
  /** The calls wanted at the full rate in each hour from the start of yesterday: 48 numbers. */
  demand: number[];
  /** Hours since today began. */
  hour: number;
};

/** The share of its rate that a rule can keep up, if its budget is to last until the day ends. */
export function affordableShare(state: BudgetState): number {
  return state.left <= 0 ? 0 : Math.min(1, state.left / expectedDemand(state));
}

/**
 * The calls that the rest of today will want. Yesterday is the guide while it explains today. Otherwise today's own pace
 * is, but only once half of the budget has gone, so that a short burst, such as a first try, is judged in full.
 */
export function expectedDemand({ total, left, demand, hour }: BudgetState): number {
  let [yesterdaySoFar, yesterdayRest, today] = [0, 0, 0];
  let firstHour: number | undefined;
  for (let i = 0; i < 24; i++) {
    const [then, now] = [demand[i] ?? 0, demand[24 + i] ?? 0];
    const passed = Math.max(0, Math.min(1, hour - i));
    yesterdaySoFar += then * passed;
    yesterdayRest += then * (1 - passed);
    today += now;
    if (now > 0) firstHour ??= i;
  }
  if (yesterdaySoFar > today / 2) return yesterdayRest * Math.max(1, today / yesterdaySoFar);
  if (left > total / 2) return yesterdayRest;
  const dayPace = today / Math.max(1, hour - (firstHour ?? hour));
  const hourPace = (demand[24 + Math.floor(hour)] ?? 0) / Math.max(0.25, hour % 1);
  return Math.max(yesterdayRest, Math.max(dayPace, hourPace) * (24 - hour));
}
