import { sql } from 'kysely';
import type { Budget } from '../../model/rule.ts';
import type { Sql } from '../schema.ts';

// Budgets go by the day in UTC, on the database's clock, and by a rule's name, so making a rule anew resets nothing.

const TODAY = sql`(now() at time zone 'UTC')::date`;

/** Counts one call that may cost up to `usd`, on disk, if the budget has room. Gives the day that it counts for. */
export async function reserveCall(db: Sql, rule: string, usd: number, budget: Budget): Promise<string | undefined> {
  const [maxCalls, maxUsd] = [budget.callsPerDay ?? Infinity, budget.usdPerDay ?? Infinity];
  if (maxCalls < 1 || usd > maxUsd) return undefined;
  const { rows } = await sql<{ day: string }>`
    insert into rule_spending as spent values (${rule}, ${TODAY}, 1, ${usd})
    on conflict (rule, day) do update set calls = spent.calls + 1, usd = spent.usd + excluded.usd
    where spent.calls + 1 <= ${maxCalls}::float8 and spent.usd + excluded.usd <= ${maxUsd}::float8
    returning to_char(day, 'YYYY-MM-DD') as day`.execute(db);
  return rows[0]?.day;
}

/** Gives back what a call reserved and did not cost. */
export async function refundCall(db: Sql, rule: string, day: string, usd: number): Promise<void> {
  await sql`update rule_spending set usd = usd - ${usd} where rule = ${rule} and day = ${day}`.execute(db);
}

/** Notes the calls that rules would make at their full rates. */
export async function addDemand(db: Sql, calls: Map<string, number>): Promise<void> {
  if (calls.size === 0) return;
  await sql`
    insert into rule_demand as known
    select rule, date_bin('1 hour', now(), 'epoch'), calls
    from unnest(${[...calls.keys()]}::text[], ${[...calls.values()]}::float8[]) given(rule, calls) order by rule
    on conflict (rule, hour) do update set calls = known.calls + excluded.calls`.execute(db);
}

export type RuleUsage = {
  /** Spent or reserved today. */
  calls: number;
  usd: number;
  /** The most that its live jobs will still call. */
  queuedCalls: number;
  /** The cost of a call today and yesterday, if there was one. */
  usdPerCall: number | null;
  /** The calls wanted in each hour from the start of yesterday: 48 numbers. */
  demand: number[];
  /** Hours since today began. */
  hour: number;
};

export async function readUsage(db: Sql, rules: string[]): Promise<Map<string, RuleUsage>> {
  if (rules.length === 0) return new Map();
  const midnight = sql`date_bin('1 day', now(), 'epoch')`;
  const { rows } = await sql<RuleUsage & { rule: string }>`
    select rule, coalesce(today.calls, 0) as calls, coalesce(today.usd, 0) as usd,
      coalesce(queue.calls, 0) as "queuedCalls", extract(epoch from now() - ${midnight}) / 3600 as hour,
      (select sum(usd) / sum(calls) from rule_spending s where s.rule = rules.rule and day >= ${TODAY} - 1) as "usdPerCall",
      array(
        select coalesce(calls, 0) from generate_series(-24, 23) n
        left join rule_demand d on d.rule = rules.rule and d.hour = ${midnight} + n * interval '1 hour' order by n
      ) as demand
    from unnest(${rules}::text[]) rules(rule)
    left join (select * from rule_spending where day = ${TODAY}) today using (rule)
    left join (select rule, sum(calls) as calls from jobs where calls > 0 and task is null group by rule) queue using (rule)`.execute(
    db,
  );
  return new Map(rows.map(({ rule, ...usage }) => [rule, usage]));
}
