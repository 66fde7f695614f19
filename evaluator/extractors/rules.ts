import type { ExtractedField, StepChoice } from '../../model/extraction.ts';
import type { Place } from '../user-code/protocol.ts';

/** What a function is given: our own view of the trace, or Genkit's. */
export type View = 'trace' | 'genkit';

/** `rule` is its key in the config. */
export type Rule = { rule: string } & (StepChoice | { place: Place; view: View });

export type FlowRules = { fields: Partial<Record<ExtractedField, Rule>>; retrieverTools: string[] };

/** Rules by flow name, as plain data that can cross threads. Those of `ALL_FLOWS` are merged into each flow's own. */
export type RuleSet = Map<string, FlowRules>;

export const ALL_FLOWS = '*';

/** A flow's own rule for a field wins over one for all flows, and otherwise the later rule wins. */
export function ruleSetOf(entries: [flow: string, rules: FlowRules][]): RuleSet {
  const rules: RuleSet = new Map();
  for (const [name, added] of entries) {
    const flow = name.replace(/^\/flow\//, '');
    rules.set(flow, merged(rules.get(flow), added));
  }
  const common = rules.get(ALL_FLOWS);
  return new Map(Array.from(rules, ([flow, own]) => [flow, merged(common, own)]));
}

function merged(earlier: FlowRules | undefined, later: FlowRules): FlowRules {
  return {
    fields: { ...earlier?.fields, ...later.fields },
    retrieverTools: [...new Set([...(earlier?.retrieverTools ?? []), ...later.retrieverTools])],
  };
}

/** The files that hold the rules' functions. */
export function filesOf(rules: RuleSet): string[] {
  const all = [...rules.values()].flatMap(({ fields }) => Object.values(fields));
  return [...new Set(all.flatMap((rule) => ('place' in rule ? [rule.place.file] : [])))];
}
