import type { Budget } from '../../../model/rule.ts';
import { addDemand, type RuleUsage, readUsage } from '../../../store/online/spending.ts';
import type { Sql } from '../../../store/schema.ts';
import { TRAFFIC } from '../../../store/statistics/rollups.ts';
import { readSums } from '../../../store/statistics/sums.ts';
import { costAt } from '../../judge/caller.ts';
import type { Models } from '../../judge/lending.ts';
import { affordableShare, type BudgetState, expectedDemand } from '../../stats/pacing.ts';
import type { ActiveRule } from './active-rules.ts';

const USAGE_FRESH_MS = 1000;
const FLOWS_FRESH_MS = 60_000;
const TYPICAL_CALL = { input: 1500, output: 200 };

/** A rule's budget in calls. Dollars are turned into calls at the price that its calls have had. */
export function budgetStateOf({ budget }: ActiveRule, usage: RuleUsage, { judge, embedder }: Models): BudgetState {
  const settings = (judge ?? embedder)?.settings;
  const price = usage.usdPerCall || (settings && costAt(settings, TYPICAL_CALL)) || Number.MIN_VALUE;
  const [calls, usd] = [budget.callsPerDay ?? Infinity, budget.usdPerDay ?? Infinity];
  return {
    total: Math.min(calls, usd / price),
    left: Math.min(calls - usage.calls, (usd - usage.usd) / price) - usage.queuedCalls,
    demand: usage.demand,
    hour: usage.hour,
  };
}

/**
 * One process's view of how fast rules are spending and how busy flows are, a second stale at most. It only steers the
 * sampling rates. What keeps a budget is the reservation before each call.
 */
export class Pacer {
  readonly #db: Sql;
  readonly #models: Models;
  #usage = new Map<string, RuleUsage>();
  #usageReadAt = 0;
  #unsavedDemand = new Map<string, number>();
  readonly #flows = new Map<string, { counts: Map<string | null, number>; readAt: number }>();

  constructor(db: Sql, models: Models) {
    this.#db = db;
    this.#models = models;
  }

  async refresh(rules: ActiveRule[]): Promise<void> {
    const paying = rules.filter(({ calls }) => calls > 0).map(({ name }) => name);
    if (Date.now() - this.#usageReadAt > USAGE_FRESH_MS || paying.some((name) => !this.#usage.has(name))) {
      this.#usageReadAt = Date.now();
      const demand = this.#unsavedDemand;
      this.#unsavedDemand = new Map();
      await addDemand(this.#db, demand);
      this.#usage = await readUsage(this.#db, paying);
    }
    for (const { name, filter, sample } of rules) {
      if (!sample.floorPerFlow || Date.now() - (this.#flows.get(name)?.readAt ?? 0) < FLOWS_FRESH_MS) continue;
      const lastDay = { ...filter, from: Date.now() - 86_400_000 };
      const rows = await readSums(this.#db, TRAFFIC, { filter: lastDay, keys: [], groupBy: ['flow'] });
      this.#flows.set(name, {
        counts: new Map(rows.map((row) => [row.group[0] ?? '', row.traces])),
        readAt: Date.now(),
      });
    }
  }

  /** The probability at which a rule would take a flow's floor in a day. A new trace is counted first. */
  floorFor({ name, sample }: ActiveRule, flow: string, isNew: boolean): number {
    const counts = this.#flows.get(name)?.counts;
    if (!sample.floorPerFlow || !counts) return 0;
    const count = (counts.get(flow) ?? 0) + Number(isNew);
    counts.set(flow, count);
    return Math.min(1, sample.floorPerFlow / count);
  }

  /** From 0, when the budget cannot pay for one more target, to 1. */
  shareOf(rule: ActiveRule): number {
    const state = this.#stateOf(rule);
    if (!state) return 1;
    return state.left < 1 ? 0 : affordableShare(state);
  }

  /** Counts the calls that a trace would want at the full rate, and those that it was given. */
  count({ name }: ActiveRule, wanted: number, queued: number): void {
    const usage = this.#usage.get(name);
    if (!usage) return;
    const hour = 24 + Math.floor(usage.hour);
    usage.demand[hour] = (usage.demand[hour] ?? 0) + wanted;
    usage.queuedCalls += queued;
    this.#unsavedDemand.set(name, (this.#unsavedDemand.get(name) ?? 0) + wanted);
  }

  /** What a backfill may bring the day's spending up to. Up to half is kept for the live traffic that is expected. */
  backgroundBudget(rule: ActiveRule): Budget {
    const state = this.#stateOf(rule);
    const share = state?.total ? 1 - Math.min(0.5, expectedDemand({ ...state, left: state.total }) / state.total) : 1;
    return Object.fromEntries(Object.entries(rule.budget).map(([unit, limit]) => [unit, limit * share]));
  }

  #stateOf(rule: ActiveRule): BudgetState | undefined {
    const usage = rule.calls > 0 ? this.#usage.get(rule.name) : undefined;
    return usage && budgetStateOf(rule, usage, this.#models);
  }
}
