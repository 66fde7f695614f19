import type { CaseField, EvalCase } from '../../../model/eval-case.ts';
import type { Findings, JudgeData } from '../../../model/judge.ts';
import { EVIDENCE_FIELDS, evidenceOf } from '../grounding/evidence.ts';
import { show } from './material.ts';

export const SOURCE_FIELDS: CaseField[] = [...EVIDENCE_FIELDS, 'conversation_history'];

export const ONLY_THE_SOURCES = `Go by the sources alone: what is true but not in them is not supported. A paraphrase, \
a translation, a rounding or a simple calculation is as good as a quotation. Check names, numbers, dates, negations \
and who did what.`;

export type Sources = { data: JudgeData; evidence: Findings['evidence']; note: string };

/**
 * What claims are checked against. An agent that retrieves may also call tools, in this turn or an earlier one, and
 * what they told it is no invention, so their results count beside the context.
 */
export function sourcesOf(evalCase: EvalCase): Sources | { status: 'skipped'; reason: string } {
  const evidence = evidenceOf(evalCase);
  if ('status' in evidence) return evidence;
  const turns = [...evalCase.conversation_history, ...evalCase.intermediate_events.map(({ content }) => content)];
  // With its calls, since a result often means nothing without the arguments.
  const toolUse = turns.flatMap(({ role, parts }) =>
    parts
      .filter((part) => 'function_call' in part || 'function_response' in part)
      .map((part) => show({ role, parts: [part] })),
  );
  if (evidence.source === 'tool_results') {
    return { data: { sources: toolUse }, evidence: 'tool_results', note: ` ${evidence.note}` };
  }
  const data = { sources: [...evidence.texts, ...toolUse] };
  if (toolUse.length === 0) return { data, evidence: 'context', note: '' };
  return { data, evidence: 'both', note: ' Tool results were used as well as the context.' };
}
