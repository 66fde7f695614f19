import type { Usage } from '../../model/reconstruction.ts';
import { toMilliseconds } from '../../model/span.ts';
import { costOf, type PriceOverrides } from '../prices.ts';
import { Call } from './call.ts';
import type { Outline } from './outline.ts';

export type Spending = {
  usage: Usage | null;
  costUsd: number | null;
  models: string[];
  /** How many successful model calls reported no tokens. */
  uncounted: number;
};

/** Tokens and cost, from the same spans and once for each real call. Embeddings add to the cost only. */
export function spendingOf(outline: Outline, prices: PriceOverrides | undefined): Spending {
  const spending: Spending = { usage: null, costUsd: 0, models: [], uncounted: 0 };
  const models = new Set<string>();
  const add = (call: Call, isEmbedding: boolean): void => {
    const model = call.first((step) => step.model);
    const { usage } = call;
    if (model) models.add(model);
    if (!usage) {
      if (!isEmbedding && call.error === undefined) spending.uncounted++;
      return;
    }
    if (!isEmbedding) spending.usage = sum(spending.usage, usage);
    const provider = call.first((step) => step.read('provider'));
    const cost = model ? costOf(model, usage, { prices, provider, at: toMilliseconds(call.step.span.startNs) }) : null;
    spending.costUsd = cost === null || spending.costUsd === null ? null : spending.costUsd + cost;
  };
  for (const call of outline.modelCalls) add(call, false);
  if (!spending.usage) {
    const totals = totalsIn(outline);
    if (totals.length > 0) spending.uncounted = 0;
    for (const total of totals) add(total, false);
  }
  for (const call of outline.embeddingCalls) add(call, true);
  if (!spending.usage || spending.uncounted > 0) spending.costUsd = null;
  spending.models = [...models];
  return spending;
}

/** Where no model call has a count, the outermost agents and steps that report a total stand in for their calls. */
function totalsIn({ steps, embeddingCalls }: Outline): Call[] {
  const totals: Call[] = [];
  for (const step of steps) {
    if (!['agent', 'flow', 'step'].includes(step.kind) || totals.at(-1)?.step.contains(step)) continue;
    const usage = step.read('usage');
    // The step around an embedding repeats its count, and has no output.
    if (usage && (usage.output > 0 || embeddingCalls.length === 0)) totals.push(new Call(step));
  }
  return totals;
}

function sum(total: Usage | null, usage: Usage): Usage {
  if (!total) return { ...usage };
  for (const key of Object.keys(usage) as (keyof Usage)[]) total[key] = (total[key] ?? 0) + (usage[key] ?? 0);
  return total;
}
