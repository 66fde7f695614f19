import { UserError } from '../../../model/errors.ts';
import type { Filter } from '../../../model/filter.ts';
import type { Metric } from '../../../model/metric.ts';
import { type Budget, type Rule, scopeKey } from '../../../model/rule.ts';
import { messageOf } from '../../../model/text.ts';
import { type RuleWithState, readRules } from '../../../store/online/rules.ts';
import type { Sql } from '../../../store/schema.ts';
import { costAt } from '../../judge/caller.ts';
import { type Models, missingModel, ROLES } from '../../judge/lending.ts';
import { DEFAULT_METRICS } from '../../metrics/defaults.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import { modelCallsOf, versionOf } from '../../metrics/score-case.ts';

/** What applying rules takes: the config's own rules, and the metrics and models that rules may name. */
export type RuleContext = { rules: Rule[]; metrics: MetricRegistry; models: Models };

export type ActiveRule = ActivatedRule & RuleWithState;

export type ActivatedRule = Rule & {
  scopeKey: string;
  /** The metrics that it makes jobs for. The default ones have run on every whole trace already. */
  resolved: { name: string; version: string; calls: number }[];
  /** The most calls to models for one target. */
  calls: number;
};

const DEFAULT_BUDGET: Budget = { callsPerDay: 1000 };

/** A rule that this process cannot run, as after its metric left the config, shows as paused with the reason. */
export async function readActiveRules(db: Sql, context: RuleContext): Promise<ActiveRule[]> {
  return (await readRules(db, context.rules)).map((rule) => {
    try {
      return { ...rule, ...activate(rule, context) };
    } catch (error) {
      return {
        ...rule,
        scopeKey: scopeKey(rule.scope),
        resolved: [],
        calls: 0,
        paused: rule.paused ?? messageOf(error),
      };
    }
  });
}

export function pausedNamesOf(rules: ActiveRule[]): string[] {
  return rules.filter(({ paused }) => paused).map(({ name }) => name);
}

/** Resolves a rule's metrics and gives it its budget. Throws a `UserError` if it cannot run. */
export function activate(rule: Rule, { metrics: registry, models }: RuleContext): ActivatedRule {
  const metrics = [...new Set(rule.metrics.map((name) => registry.resolve(name)))];
  for (const metric of metrics) checkMetric(metric, rule, models);
  for (const name of filtersOf(rule).flatMap(({ score = {} }) => Object.keys(score))) {
    if (registry.list().some((metric) => metric.name === name && !DEFAULT_METRICS.includes(metric))) {
      throw new UserError(`A rule cannot filter on ${name}: only the default metrics have run when traces are chosen.`);
    }
  }
  const added = metrics.filter((metric) => rule.scope !== 'trace' || !DEFAULT_METRICS.includes(metric));
  const resolved = added.map((metric) => ({
    name: metric.name,
    version: versionOf(metric, models),
    calls: modelCallsOf(metric),
  }));
  const calls = resolved.reduce((sum, metric) => sum + metric.calls, 0);
  const unlimited = rule.budget.callsPerDay === undefined && rule.budget.usdPerDay === undefined;
  return {
    ...rule,
    metrics: metrics.map(({ name }) => name),
    budget: calls > 0 && unlimited ? DEFAULT_BUDGET : rule.budget,
    scopeKey: scopeKey(rule.scope),
    resolved,
    calls,
  };
}

function checkMetric(metric: Metric, { budget }: Rule, models: Models): void {
  const missing = missingModel(metric, models);
  if (missing) throw new UserError(missing);
  for (const role of budget.usdPerDay === undefined ? [] : ROLES) {
    const settings = metric.needs?.[role] && models[role]?.settings;
    if (settings && costAt(settings, { input: 1, output: 1 }) === null) {
      throw new UserError(
        `${settings.name} has no known price, so it cannot run under usdPerDay. Add it to \`prices\` in the config, or use callsPerDay.`,
      );
    }
  }
}

export function alwaysFiltersOf({ sample }: Rule): Filter[] {
  return [sample.always ?? []].flat();
}

export function filtersOf(rule: Rule): Filter[] {
  return [rule.filter, ...alwaysFiltersOf(rule)];
}
