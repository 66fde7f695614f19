import type { RunPlan } from '../../../model/api/runs.ts';
import { contentOf } from '../../../model/content.ts';
import { UserError } from '../../../model/errors.ts';
import type { CaseField, EvalCase } from '../../../model/eval-case.ts';
import type { Metric } from '../../../model/metric.ts';
import { estimateUsage } from '../../judge/estimate.ts';
import { type Models, missingModel } from '../../judge/lending.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';
import type { PluginMetric } from '../../targets/target.ts';
import { chooseMetrics } from '../choose-metrics.ts';
import { counted } from '../summary-text.ts';

export type MetricChoice = {
  /** Without them: the configured metrics, the plugins, and the free ones that apply. */
  names?: string[];
  registry: MetricRegistry;
  configured: Metric[];
  plugins?: PluginMetric[];
  models: Models;
  /** Whether a target will answer the cases. */
  inferred: boolean;
  signal?: AbortSignal;
};

/** The free metrics, each with the fields of which a case must have one for it to apply. */
const FREE: Record<string, CaseField[]> = {
  responded: ['response', 'prompt'],
  tool_success: ['intermediate_events'],
  no_tool_loop: ['intermediate_events'],
  retrieved: ['retrievals'],
  context_overlap: ['context', 'intermediate_events'],
  not_cut_off: ['finish_reason'],
  pii_free: ['response'],
  exact_match: ['reference'],
  rouge_l: ['reference'],
  bleu: ['reference'],
};
const GIVEN_BY_TARGET: CaseField[] = ['response', 'context', 'intermediate_events', 'retrievals', 'finish_reason'];

/** For estimates, in place of what a target has yet to give. */
const TYPICAL = { response: contentOf('model', 'x'.repeat(800)), context: [{ text: 'x'.repeat(4000) }] };

/**
 * Reads the cases to choose a run's metrics and estimate their cost. If `total` is given, the cases are a sample of
 * so many. Throws a `UserError` for a name that is unknown, or a metric that has no model to call.
 */
export async function planRun(
  cases: AsyncIterable<EvalCase> | Iterable<EvalCase>,
  choice: MetricChoice,
  total?: number,
): Promise<{ metrics: Metric[]; plan: RunPlan }> {
  const { names, registry, configured, plugins = [], models, inferred } = choice;
  const asked = chooseMetrics(names ?? [...configured, ...plugins].map(({ name }) => name), registry, plugins);
  const missing = asked.map((metric) => missingModel(metric, models)).find(Boolean);
  if (missing) throw new UserError(missing);

  const spent = new Map(asked.filter(({ needs }) => needs).map((metric) => [metric, { calls: 0, costUsd: 0 }]));
  const unseen = new Set(Object.values(FREE).flat());
  if (inferred) for (const field of GIVEN_BY_TARGET) unseen.delete(field);
  let read = 0;
  for await (const evalCase of cases) {
    choice.signal?.throwIfAborted();
    read++;
    for (const field of unseen) if ([evalCase[field] ?? []].flat().length > 0) unseen.delete(field);
    for (const [metric, sum] of spent) {
      const { calls, costUsd } = estimateUsage(metric, inferred ? { ...evalCase, ...TYPICAL } : evalCase, models);
      sum.calls += calls;
      sum.costUsd += costUsd ?? Number.NaN;
    }
  }
  if (read === 0) throw new UserError('The dataset has no rows.');

  const applicable = Object.entries(FREE).filter(([, fields]) => !names && fields.some((field) => !unseen.has(field)));
  const metrics = [...asked, ...applicable.map(([name]) => registry.resolve(name))];
  const rows = total ?? read;
  const estimates = metrics.map((metric) => {
    if (plugins.some((plugin) => plugin === metric && plugin.billed))
      return { metric: metric.name, calls: rows, costUsd: null };
    const { calls = 0, costUsd = 0 } = spent.get(metric) ?? {};
    const scale = rows / read;
    return {
      metric: metric.name,
      calls: Math.round(calls * scale),
      costUsd: Number.isNaN(costUsd) ? null : costUsd * scale,
    };
  });
  return { metrics, plan: { rows, metrics: estimates } };
}

/** What is about to be run, and what it should cost. */
export function describePlan({ rows, metrics }: RunPlan): string {
  const paid = metrics.filter(({ calls }) => calls > 0);
  const dollars = (amount: number): string => (amount < 0.01 ? 'under $0.01' : `about $${amount.toFixed(2)}`);
  const lines = paid.map(({ metric, calls, costUsd }) => {
    return `  ${metric}: up to ${counted(calls, 'call')}, ${costUsd === null ? 'at a price that is not known' : dollars(costUsd)}`;
  });
  const known = dollars(paid.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0));
  const cost = paid.length === 0 ? 'nothing' : paid.some(({ costUsd }) => costUsd === null) ? 'not known' : known;
  const names = metrics.map(({ metric }) => metric).join(', ');
  return [`Scoring ${counted(rows, 'row')} with ${names}.`, `Expected cost of the metrics: ${cost}.`, ...lines].join(
    '\n',
  );
}
