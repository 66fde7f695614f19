import { type Rule, ruleSchema } from '../../../model/rule.ts';
import type { Models } from '../../judge/lending.ts';

/** What is offered to someone who has configured a judge and no rule. It is never made without being asked for. */
export function starterRule({ judge }: Models, rules: Rule[]): Rule | null {
  if (!judge || rules.length > 0) return null;
  return ruleSchema.parse({
    name: 'starter',
    metrics: ['faithfulness', 'answer_relevancy'],
    sample: { rate: 0.1, floorPerFlow: 20, always: { score: { context_overlap: { passed: false } } } },
    budget: { callsPerDay: 1000 },
  });
}
