import type { FunctionResponse } from '../../../model/content.ts';
import type { CaseField, EvalCase, IntermediateEvent } from '../../../model/eval-case.ts';
import { jsonText } from '../../../model/json.ts';
import { skipIfUnknown } from '../unrecorded.ts';

/** What a response should rest on. `note` is for the score's explanation, and empty for retrieved context. */
export type Evidence = { source: 'context' | 'tool_results'; texts: string[]; note: string };

/** The fields that `evidenceOf` reads, for a metric's `reads`. */
export const EVIDENCE_FIELDS: CaseField[] = ['context', 'retrievals', 'intermediate_events', 'unrecorded'];

/** The retrieved documents or, where no retriever ran, the tool results. With neither, the skip to return. */
export function evidenceOf(evalCase: EvalCase): Evidence | { status: 'skipped'; reason: string } {
  const { context, retrievals, intermediate_events } = evalCase;
  const documents = context.map(({ text }) => text).filter((text) => /\S/.test(text));
  if (documents.length > 0) return { source: 'context', texts: documents, note: '' };
  const unknown = skipIfUnknown(evalCase, ['context', 'intermediate_events']);
  if (unknown) return unknown;
  if (retrievals?.some(({ documents, error }) => documents !== 0 && !error)) {
    return { status: 'skipped', reason: 'The trace did not record the text of its context.' };
  }
  const texts = toolResultsOf(intermediate_events)
    .filter(({ response, error }) => response !== null || error)
    .map(({ name, response, error }) => `${name}: ${jsonText(response ?? error ?? '')}`);
  const lack = retrievals?.length ? 'Nothing was retrieved' : 'No retriever ran';
  if (texts.length === 0) return { status: 'skipped', reason: `${lack} and there are no tool results.` };
  return { source: 'tool_results', texts, note: `${lack}, so tool results were used as the context.` };
}

/** Every tool result in the order received. */
export function toolResultsOf(events: IntermediateEvent[]): FunctionResponse[] {
  const results: FunctionResponse[] = [];
  for (const { content } of events) {
    for (const part of content.parts) if ('function_response' in part) results.push(part.function_response);
  }
  return results;
}
