import type { CaseField, EvalCase } from '../../model/eval-case.ts';
import { declaredFields, type Metric } from '../../model/metric.ts';
import type { ScoreUsage } from '../../model/score.ts';
import { costAt } from './caller.ts';
import { addCall, type Models, noUsage, ROLES } from './lending.ts';
import { INPUT_TOKENS } from './settings.ts';

// What a call typically adds to the text of the case: instructions, a schema, and the answer.
const OVERHEAD = { judge: { input: 500, output: 200 }, embedder: { input: 0, output: 0 } };

/**
 * Roughly what a metric will use on a case, with no cache and no retries, worked out without calling anything. It
 * assumes that the fields which the metric reads are sent once, and the prompt again with each further call to the
 * judge. It leaves out reasoning tokens.
 */
export function estimateUsage(metric: Metric, evalCase: EvalCase, models: Models): ScoreUsage {
  const usage = noUsage(metric, models);
  const { needs, requires } = metric;
  if (!needs || requires?.some((field) => [evalCase[field] ?? []].flat().length === 0)) return usage;
  const fields = declaredFields(metric) ?? (Object.keys(evalCase) as CaseField[]);
  const tokens = tokensIn([...new Set(fields)].map((field) => evalCase[field]));
  for (const role of ROLES) {
    const calls = needs[role];
    const settings = models[role]?.settings;
    if (!calls || !settings) continue;
    const again = role === 'judge' ? (calls - 1) * tokensIn([evalCase.prompt]) : 0;
    const perCall = OVERHEAD[role].input + (tokens + again) / calls;
    const input = Math.ceil(Math.min(perCall, settings.maxInputTokens ?? INPUT_TOKENS[role]));
    const output = Math.min(OVERHEAD[role].output, settings.maxOutputTokens);
    const costUsd = costAt(settings, { input, output });
    for (let call = 0; call < calls; call++) addCall(usage, { input, output, costUsd });
  }
  return usage;
}

function tokensIn(values: unknown[]): number {
  return Buffer.byteLength(JSON.stringify(values, (key, value) => (key === 'inline_data' ? undefined : value))) / 4;
}
