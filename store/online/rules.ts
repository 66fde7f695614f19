import { sql } from 'kysely';
import type { Filter } from '../../model/filter.ts';
import type { Rule } from '../../model/rule.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from '../traces/filter-sql.ts';

/** `paused` says why. A rule of the config has no `definition` here. */
export type RuleRow = { name: string; definition: Rule | null; paused: string | null };

export type RuleWithState = Rule & { source: 'api' | 'config'; paused: string | null };

/** The config's rules and the stored ones, by name. Where both have a name, the config's counts. */
export async function readRules(db: Sql, configured: Rule[]): Promise<RuleWithState[]> {
  const rows = new Map((await db.selectFrom('rules').selectAll().execute()).map((row) => [row.name, row]));
  const rules = new Map<string, RuleWithState>();
  for (const { name, definition, paused } of rows.values()) {
    if (definition) rules.set(name, { ...definition, source: 'api', paused });
  }
  for (const rule of configured) {
    rules.set(rule.name, { ...rule, source: 'config', paused: rows.get(rule.name)?.paused ?? null });
  }
  return [...rules.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Gives false if there is a stored rule of that name already. */
export async function insertRule(db: Sql, rule: Rule): Promise<boolean> {
  const { rows } = await sql`
    insert into rules (name, definition) values (${rule.name}, ${JSON.stringify(rule)})
    on conflict (name) do update set definition = excluded.definition, paused = null where rules.definition is null
    returning name`.execute(db);
  return rows.length > 0;
}

export async function replaceRule(db: Sql, rule: Rule): Promise<void> {
  await sql`update rules set definition = ${JSON.stringify(rule)} where name = ${rule.name}`.execute(db);
}

/** Pauses a rule for a reason, or with null lets it run again. */
export async function setRulePaused(db: Sql, name: string, paused: string | null): Promise<void> {
  await db
    .insertInto('rules')
    .values({ name, paused })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ paused }))
    .execute();
}

export async function deleteRule(db: Sql, name: string): Promise<void> {
  await db.deleteFrom('rules').where('name', '=', name).execute();
}

/** `targets` are traces or sessions, and `always` counts those of them that match one of those filters. */
export type FlowMatches = { traces: number; targets: number; always: number };

export async function countMatches(
  db: Sql,
  filter: Filter,
  always: Filter[],
  ofSessions: boolean,
): Promise<FlowMatches[]> {
  const targets = ofSessions ? sql`count(distinct session_id)` : sql`count(*)`;
  const isAlways = sql.join([sql`false`, ...always.map(matchesFilter)], sql` or `);
  const { rows } = await sql<FlowMatches>`
    select count(*) as traces, ${targets} as targets, ${targets} filter (where ${isAlways}) as always
    from traces where ${matchesFilter(filter)} and ${ofSessions ? sql`session_id is not null` : sql`true`}
    group by flow`.execute(db);
  return rows;
}
