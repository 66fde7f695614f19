import { z } from 'zod';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { Findings, Judge } from '../../../model/judge.ts';
import type { Metric } from '../../../model/metric.ts';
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
  return {
    needs: { judge: 1 },
    ...facts,
    async score(evalCase, { judge }) {
      const blank = required.find((field) => {
        const content = evalCase[field];
        return !show(content && { ...content, parts: content.parts.filter((part) => !isMedia(part)) });
      });
      if (blank) return skip(`The ${blank} has no text.`);
      const judgement = await judgeCase(evalCase, judge);
      const withMedia = read.find((field) => evalCase[field]?.parts.some(isMedia));
      if (!withMedia || 'status' in judgement) return judgement;
      return {
        ...judgement,
        explanation: `${judgement.explanation} The judge did not see the media in the ${withMedia}.`,
      };
    },
  };
}
