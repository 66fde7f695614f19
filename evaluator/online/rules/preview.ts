import type { RulePreview } from '../../../model/api/rules.ts';
import type { TraceSummary } from '../../../model/api/traces.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { inStatistics } from '../../../model/filter.ts';
import type { Metric } from '../../../model/metric.ts';
import { scopedName } from '../../../model/rule.ts';
import type { Score } from '../../../model/score.ts';
import { countMatches } from '../../../store/online/rules.ts';
import type { Sql } from '../../../store/schema.ts';
import { findTraces } from '../../../store/traces/trace-reads.ts';
import { estimateUsage } from '../../judge/estimate.ts';
import { scoreCase } from '../../metrics/score-case.ts';
import { caseOf, loadSession, readsHistory } from '../jobs/job-targets.ts';
import { budgetHooks } from '../jobs/run-job.ts';
import { loadWithHistory } from '../session-history.ts';
import { type ActivatedRule, alwaysFiltersOf, type RuleContext } from './active-rules.ts';
import { stepIdsOf } from './select.ts';

const TRACES_TO_MEASURE = 30;

type Example = { trace: TraceSummary; cases: { metric: Metric; evalCase: EvalCase }[] };

/** What a rule would have matched, taken and cost over the last day. */
export async function previewRule(db: Sql, rule: ActivatedRule, context: RuleContext): Promise<RulePreview> {
  const filter = inStatistics({ ...rule.filter, from: Date.now() - 86_400_000 });
  const flows = await countMatches(db, filter, alwaysFiltersOf(rule), rule.scope === 'session');
  const { rate, floorPerFlow = 0 } = rule.sample;
  const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
  const sampled = sum(
    flows.map(
      ({ targets, always }) => always + (targets - always) * Math.max(rate, Math.min(1, floorPerFlow / targets)),
    ),
  );

  const examples = rule.calls > 0 ? await loadExamples(db, rule, context, TRACES_TO_MEASURE) : [];
  const usages = examples.flatMap(({ cases }) =>
    cases.map(({ metric, evalCase }) => estimateUsage(metric, evalCase, context.models)),
  );
  const perDay = (total: number): number => (examples.length > 0 ? (total / examples.length) * sampled : 0);
  const calls = perDay(sum(usages.map((usage) => usage.calls)));
  const costUsd = usages.some((usage) => usage.costUsd === null)
    ? null
    : perDay(sum(usages.map((usage) => usage.costUsd ?? 0)));
  const { callsPerDay = Infinity, usdPerDay = Infinity } = rule.budget;
  const rateShare = Math.min(1, calls ? callsPerDay / calls : 1, costUsd ? usdPerDay / costUsd : 1);
  return { matched: sum(flows.map(({ traces }) => traces)), sampled, calls, costUsd, budget: rule.budget, rateShare };
}

export async function tryRule(
  db: Sql,
  rule: ActivatedRule,
  context: RuleContext,
  limit: number,
  signal: AbortSignal,
): Promise<{ trace: TraceSummary; scores: Score[] }[]> {
  const options = { models: context.models, signal, ...budgetHooks(db, rule.name, rule.budget).hooks };
  const score = async ({ metric, evalCase }: Example['cases'][number]): Promise<Score> => ({
    ...(await scoreCase(metric, evalCase, options)),
    metric: scopedName(metric.name, rule.scopeKey),
  });
  const examples = await loadExamples(db, rule, context, limit);
  return Promise.all(
    examples.map(async ({ trace, cases }) => ({ trace, scores: await Promise.all(cases.map(score)) })),
  );
}

/** The latest matching traces, each with the cases that the rule's metrics would be given. */
async function loadExamples(
  db: Sql,
  rule: ActivatedRule,
  { metrics: registry }: RuleContext,
  limit: number,
): Promise<Example[]> {
  const metrics = rule.metrics.map((name) => registry.resolve(name));
  const { traces } = await findTraces(db, inStatistics(rule.filter), limit);
  const examples = new Map<string | null, Example>();
  const wantsHistory = rule.scope === 'trace' && metrics.some(readsHistory);
  for await (const loaded of loadWithHistory(db, traces, () => wantsHistory)) {
    const { summary: trace } = loaded.stored;
    const key = rule.scope === 'session' ? trace.sessionId : trace.traceId;
    if (key === null || examples.has(key)) continue;
    const session = rule.scope === 'session' ? await loadSession(db, trace) : undefined;
    const cases: Example['cases'] = [];
    for (const spanId of typeof rule.scope === 'object' ? stepIdsOf(loaded.trace, rule.scope.step) : ['']) {
      for (const metric of metrics) {
        const evalCase = session?.evalCase ?? caseOf(loaded, spanId, metric);
        if (evalCase) cases.push({ metric, evalCase });
      }
    }
    examples.set(key, { trace, cases });
  }
  return [...examples.values()].sort((a, b) => b.trace.startMs - a.trace.startMs);
}
