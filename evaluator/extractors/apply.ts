import type { EvalCase } from '../../model/eval-case.ts';
import { EXTRACTED_FIELDS, type ExtractedField, type Extraction, type RuleResult } from '../../model/extraction.ts';
import type { Json } from '../../model/json.ts';
import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { cutText, messageOf } from '../../model/text.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';
import type { Step } from '../reconstruct/step.ts';
import { stepsOf } from '../reconstruct/steps.ts';
import { FIELD_READERS } from './field-values.ts';
import { readStep } from './step-values.ts';

/** A trace's case as its stored extraction makes it. It needs no config and runs no user code. */
export function reconstructExtracted(trace: Trace, extraction: Extraction | undefined): Reconstruction {
  const reconstruction = reconstruct(trace, { retrieverTools: extraction?.retrieverTools });
  if (extraction) applyExtraction(trace, reconstruction, extraction);
  return reconstruction;
}

/**
 * Puts what the rules gave into a reconstruction. Where a rule failed, its field is left unknown, since the default
 * is what the user has said is wrong, and a score of it would be wrong too.
 */
export function applyExtraction(trace: Trace, reconstruction: Reconstruction, { fields }: Extraction): void {
  const { evalCase, sources, facts } = reconstruction;
  const steps = Object.values(fields).some((result) => 'step' in result) ? stepsOf(trace) : [];
  const unknown = new Set<ExtractedField>(evalCase.unrecorded);
  for (const field of EXTRACTED_FIELDS) {
    const result = fields[field];
    if (!result) continue;
    const outcome = 'error' in result ? result : tryRule(evalCase, field, result, steps);
    if ('error' in outcome) {
      setField(evalCase, field, null);
      unknown.add(field);
      delete sources[field];
      const message = `The extractor rule ${result.rule} ${cutText(outcome.error, 1000).replace(/\.$/, '')}. So the ${field} is unknown. Once that is mended, run tracegrade traces:reprocess.`;
      reconstruction.notices.push({ code: 'extractor_failed', message });
    } else {
      unknown.delete(field);
      const how = 'step' in result ? `${result.side} of "${result.step}"` : 'function';
      sources[field] = { spanIds: outcome.spanIds, rule: `extractor rule ${result.rule} (${how})` };
      // Rules can make a case of spans that no dialect knows.
      if (field === 'prompt' || field === 'response') facts.llm = true;
    }
  }
  evalCase.unrecorded = [...unknown].filter((field) => field !== 'reference');
  if (evalCase.unrecorded.length === 0) delete evalCase.unrecorded;
  // Advice on recording a field no longer holds once a rule decides it.
  const stillMissing = (field: ExtractedField): boolean => unknown.has(field) && !fields[field];
  reconstruction.notices = reconstruction.notices.filter(({ code }) => {
    if (code === 'content_not_recorded') return stillMissing('prompt') || stillMissing('response');
    return code !== 'documents_not_recorded' || stillMissing('context');
  });
}

type Applicable = Exclude<RuleResult, { error: string }>;

function tryRule(
  evalCase: EvalCase,
  field: ExtractedField,
  result: Applicable,
  steps: Step[],
): { spanIds: string[] } | { error: string } {
  try {
    const found = 'step' in result ? readStep(steps, result) : { value: result.value, steps: [] };
    const [first] = found.steps;
    setField(evalCase, field, (first?.kind === 'model' && spokenIn(found.steps, field, result)) || found.value);
    if (field === 'response' && found.value !== null) evalCase.output = found.value;
    if (field === 'context' && evalCase.context.length === 0) recordNothingFound(evalCase, first?.name);
    return { spanIds: found.steps.map(({ span }) => span.spanId) };
  } catch (error) {
    return { error: `failed: ${messageOf(error)}` };
  }
}

/** A model call's own values are in its vendor's shape. What was said in the last of the calls is what a rule means. */
function spokenIn(calls: Step[], field: ExtractedField, result: Applicable): Json | undefined {
  const call = calls.at(-1);
  if (!call || !('side' in result) || field === 'context') return undefined;
  return (result.side === 'input' ? call.request?.messages : call.reply?.content) as Json | undefined;
}

function setField<Field extends ExtractedField>(evalCase: EvalCase, field: Field, value: Json): void {
  evalCase[field] = FIELD_READERS[field](value);
  if (evalCase[field] === undefined) delete evalCase[field];
  if (field !== 'response') return;
  delete evalCase.output;
  delete evalCase.answered;
}

/** Metrics would otherwise take documents that a later step dropped for ones whose text was not recorded. */
function recordNothingFound(evalCase: EvalCase, step: string | undefined): void {
  if (step !== undefined) evalCase.retrievals = [{ name: step, documents: 0 }];
  else if (evalCase.retrievals)
    evalCase.retrievals = evalCase.retrievals.map((retrieval) => ({ ...retrieval, documents: 0 }));
}
