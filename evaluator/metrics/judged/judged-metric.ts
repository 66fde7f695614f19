import { z } from 'zod';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { Findings, Judge } from '../../../model/judge.ts';
import type { Metric } from '../../../model/metric.ts';
import { skipIfUnknown, unknownIn } from '../unrecorded.ts';
import { skip } from '../verdicts.ts';
import { isMedia, show } from './material.ts';

export type Judgement =
  { value: number; explanation: string; details?: Findings } | { status: 'skipped'; reason: string };

export type MetricFacts = Omit<Metric, 'score'>;

/** Told only "reason", small models repeat the verdict there. */
export const REASON = z.string().describe('one sentence that cites the material');

const MESSAGES = ['prompt', 'response', 'reference'] as const;

/** A metric that skips a case whose required text is blank, and says when the judge could not see all of the case. */
export function judgedMetric(
  facts: MetricFacts,
  judgeCase: (evalCase: EvalCase, judge: Judge) => Promise<Judgement>,
): Metric {
  const required = MESSAGES.filter((field) => facts.requires?.includes(field));
  const read = MESSAGES.filter((field) => required.includes(field) || facts.reads?.includes(field));
  const { requires = [], reads = [] } = facts;
  const fields = [...new Set([...requires, ...reads])];
  const work = fields.filter((field) => field === 'response' || field === 'intermediate_events');
  return {
    needs: { judge: 1 },
    ...facts,
    async score(evalCase, { judge }) {
      // The work must be known. Its background, such as the history, may be missing if the score says so.
      const unknown = skipIfUnknown(evalCase, work);
      if (unknown) return unknown;
      const blank = required.find((field) => {
        const content = evalCase[field];
        return !show(content && { ...content, parts: content.parts.filter((part) => !isMedia(part)) });
      });
      if (blank) return skip(`The ${blank} has no text.`);
      const judgement = await judgeCase(evalCase, judge);
      if ('status' in judgement) return judgement;
      const withMedia = read.find((field) => evalCase[field]?.parts.some(isMedia));
      const notes = unknownIn(evalCase, fields).map((field) => `The trace did not record its ${field}.`);
      if (withMedia) notes.push(`The judge did not see the media in the ${withMedia}.`);
      return { ...judgement, explanation: [judgement.explanation, ...notes].join(' ') };
    },
  };
}
