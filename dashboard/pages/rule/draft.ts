import type { Filter } from '../../../model/filter.ts';
import type { Rule } from '../../../model/rule.ts';

/** An empty number field is `''`, and one that is being typed may be text such as `0.`. */
type Typed = number | string;

/** A rule as its form holds it. */
export type Draft = {
  name: string;
  metrics: string[];
  filter: Filter;
  scope: 'trace' | 'session' | 'step';
  step: string;
  sessionQuietSeconds: Typed;
  percent: Typed;
  floorPerFlow: Typed;
  always: Filter[];
  callsPerDay: Typed;
  usdPerDay: Typed;
};

export function draftOf({ name, metrics, filter, scope, sessionQuietSeconds, sample, budget }: Rule): Draft {
  return {
    ...{ name, metrics, filter, sessionQuietSeconds },
    ...(typeof scope === 'object' ? { scope: 'step', step: scope.step } : { scope, step: '' }),
    percent: Number((sample.rate * 100).toPrecision(12)),
    floorPerFlow: sample.floorPerFlow ?? '',
    always: [sample.always ?? []].flat(),
    callsPerDay: budget.callsPerDay ?? '',
    usdPerDay: budget.usdPerDay ?? '',
  };
}

export function ruleOf(draft: Draft): Rule {
  const { name, metrics, filter, scope, step } = draft;
  const optional = (typed: Typed): number | undefined => (typed === '' ? undefined : Number(typed));
  // An empty filter would match every trace, and so undo the sampling.
  const always = draft.always.filter((one) => Object.keys(one).length > 0);
  return {
    ...{ name, metrics, filter, sessionQuietSeconds: Number(draft.sessionQuietSeconds) },
    scope: scope === 'step' ? { step } : scope,
    sample: {
      rate: Number((Number(draft.percent) / 100).toPrecision(12)),
      floorPerFlow: optional(draft.floorPerFlow),
      always: always.length > 1 ? always : always[0],
    },
    budget: { callsPerDay: optional(draft.callsPerDay), usdPerDay: optional(draft.usdPerDay) },
  };
}
