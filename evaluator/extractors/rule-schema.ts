import { z } from 'zod';
import { EXTRACTED_FIELDS, type ExtractedField } from '../../model/extraction.ts';
import type { Place } from '../user-code/protocol.ts';
import { ALL_FLOWS, type FlowRules, type Rule, type View } from './rules.ts';
import type { ExtractorTrace } from './trace-view.ts';

/** A step's name, which takes its output; one side of a step; or a function of the trace. */
export type Extractor = string | { inputOf: string } | { outputOf: string } | ((trace: ExtractorTrace) => unknown);

/** One flow's rules. `input` and `output` are other names for `prompt` and `response`. */
export type FlowExtractors = { [Key in RuleKey]?: Extractor } & {
  /** Tools whose results count as retrieved documents. */
  retrieverTools?: string[];
};

const OTHER_NAMES = { input: 'prompt', output: 'response' } as const;
type RuleKey = ExtractedField | keyof typeof OTHER_NAMES;
const RULE_KEYS = [...EXTRACTED_FIELDS, 'input', 'output'] as const;

const name = z.string().min(1, 'must not be empty');

const extractorSchema = z.union(
  [
    name,
    z.strictObject({ inputOf: name }),
    z.strictObject({ outputOf: name }),
    z.custom((rule) => typeof rule === 'function'),
  ],
  { error: 'must be a step name, { inputOf: name }, { outputOf: name } or a function of the trace' },
);

const flowSchema = z
  .strictObject(
    {
      ...Object.fromEntries(RULE_KEYS.map((key) => [key, extractorSchema.optional()])),
      retrieverTools: z.array(name).optional(),
    },
    {
      error: (issue) =>
        `${issue.code === 'unrecognized_keys' ? `unknown key ${issue.keys.join(', ')}; use` : "must hold one flow's rules, under"} ${RULE_KEYS.join(', ')} or retrieverTools`,
    },
  )
  .superRefine((rules: Record<string, unknown>, context) => {
    for (const [key, field] of Object.entries(OTHER_NAMES)) {
      if (rules[key] && rules[field])
        context.addIssue({ code: 'custom', path: [key], message: `is another name for ${field}; give only one` });
    }
  }) as z.ZodType<FlowExtractors, FlowExtractors>;

/** The config's `extractors`: rules by flow name, with `*` for all flows. */
export const extractorsSchema = z.record(name, flowSchema, { error: 'must be an object with a key for each flow' });

/** The default export of `genkit-tools.conf.js`. `flowName` is the older form of `actionRef`. */
export const genkitConfigSchema = z.strictObject({
  evaluators: z
    .array(z.strictObject({ actionRef: name.optional(), flowName: name.optional(), extractors: flowSchema.optional() }))
    .default([]),
  cliPlugins: z.unknown().optional(),
  builder: z.unknown().optional(),
  runner: z.unknown().optional(),
});

export function ownRules(extractors: Record<string, FlowExtractors>, file: string): [string, FlowRules][] {
  return Object.entries(extractors).map(([flow, rules]) => [
    flow,
    flowRules(rules, { file, path: ['extractors', flow] }, 'trace'),
  ]);
}

export function genkitRules({ evaluators }: z.output<typeof genkitConfigSchema>, file: string): [string, FlowRules][] {
  return evaluators.map(({ actionRef, flowName, extractors = {} }, index) => [
    actionRef ?? flowName ?? ALL_FLOWS,
    flowRules(extractors, { file, path: ['evaluators', index, 'extractors'] }, 'genkit'),
  ]);
}

function flowRules(extractors: FlowExtractors, { file, path }: Place, view: View): FlowRules {
  const fields: FlowRules['fields'] = {};
  for (const key of RULE_KEYS) {
    const extractor = extractors[key];
    const field = key === 'input' || key === 'output' ? OTHER_NAMES[key] : key;
    if (extractor) fields[field] = ruleOf(extractor, { file, path: [...path, key] }, view);
  }
  return { fields, retrieverTools: extractors.retrieverTools ?? [] };
}

function ruleOf(extractor: Extractor, place: Place, view: View): Rule {
  const rule = place.path.join('.') + (view === 'genkit' ? ' of genkit-tools.conf.js' : '');
  if (typeof extractor === 'function') return { rule, place, view };
  if (typeof extractor === 'string') return { rule, step: extractor, side: 'output' };
  return 'inputOf' in extractor
    ? { rule, step: extractor.inputOf, side: 'input' }
    : { rule, step: extractor.outputOf, side: 'output' };
}
