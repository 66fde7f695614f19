import { EXTRACTED_FIELDS, type ExtractedField, type Extraction, type RuleResult } from '../../model/extraction.ts';
import { MAX_NESTING, parseJson } from '../../model/json.ts';
import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { cleanText, cutText } from '../../model/text.ts';
import type { PriceOverrides } from '../prices.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';
import type { UserCode } from '../user-code/user-code.ts';
import { applyExtraction } from './apply.ts';
import { ALL_FLOWS, type Rule, type RuleSet } from './rules.ts';

/** `userCode` must have loaded the files that hold the rules' functions. */
export type Extractors = { rules: RuleSet; userCode: Pick<UserCode, 'call'> };

/** `extraction` is what to store, if any rule applied. */
export type Extracted = { reconstruction: Reconstruction; extraction?: Extraction };

/** Reconstructs a trace under its flow's rules. A rule that fails becomes a notice. */
export async function extract(
  trace: Trace,
  { rules, userCode }: Extractors,
  prices?: PriceOverrides,
): Promise<Extracted> {
  let reconstruction = reconstruct(trace, { prices });
  const { flow, llm, tools, error } = reconstruction.facts;
  const flowRules = rules.get(flow) ?? (llm ? rules.get(ALL_FLOWS) : undefined);
  if (!flowRules) return { reconstruction };

  const extraction: Extraction = { fields: {} };
  const retrieverTools = flowRules.retrieverTools.filter((name) => tools.includes(name));
  if (retrieverTools.length > 0) {
    extraction.retrieverTools = retrieverTools;
    reconstruction = reconstruct(trace, { prices, retrieverTools });
  }
  const run = async (field: ExtractedField, rule: Rule): Promise<RuleResult | undefined> => {
    if ('step' in rule) return rule;
    const called = await userCode.call('extractor', rule.place, { trace, reconstruction, view: rule.view });
    const returned = 'error' in called ? called : called.value;
    if ('error' in returned) return { rule: rule.rule, error: cleanText(cutText(returned.error, 1000)) };
    // Most traces have no reference, so for that field nothing is a fair answer.
    if (returned.json === undefined && field === 'reference') return undefined;
    // A default that is handed back keeps its source, and stays unknown if it was. Nothing need be stored.
    const isDefault = returned.json !== undefined && returned.json === JSON.stringify(reconstruction.evalCase[field]);
    return isDefault ? undefined : resultOf(rule.rule, returned.json);
  };
  const results = EXTRACTED_FIELDS.map(async (field) => {
    const rule = flowRules.fields[field];
    // A run that failed gave no answer, whatever its steps had drafted.
    const result = rule && !(field === 'response' && error) ? await run(field, rule) : undefined;
    if (result) extraction.fields[field] = result;
  });
  await Promise.all(results);
  if (!extraction.retrieverTools && Object.keys(extraction.fields).length === 0) return { reconstruction };
  applyExtraction(trace, reconstruction, extraction);
  return { reconstruction, extraction };
}

function resultOf(rule: string, json: string | undefined): RuleResult {
  if (json === undefined) return { rule, error: 'returned undefined (to say that there is none, return null)' };
  const value = parseJson(json);
  return value === undefined ? { rule, error: `returned a value nested over ${MAX_NESTING} deep` } : { rule, value };
}
