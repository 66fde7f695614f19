import { z } from 'zod';
import type { Judge, JudgeData } from '../../../model/judge.ts';
import type { Metric } from '../../../model/metric.ts';
import { type Judgement, judgedMetric, type MetricFacts, REASON } from './judged-metric.ts';
import { materialOf, type Shown } from './material.ts';

/** One step of a scale. The judge picks a label, since models tell words apart better than numbers. */
export type Level = [label: string, value: number, meaning: string];

type Rating = MetricFacts & { requires: Shown[]; reads?: Shown[]; task: string; levels: Level[] };

/** A metric that shows the judge the fields that it reads, and has it pick one level, in one call. */
export function ratingMetric({ task, levels, ...facts }: Rating): Metric {
  const fields = [...facts.requires, ...(facts.reads ?? [])];
  return judgedMetric({ ...facts, range: rangeOf(levels) }, (evalCase, judge) =>
    rate(judge, task, levels, materialOf(evalCase, fields)),
  );
}

export async function rate(judge: Judge, task: string, levels: Level[], data: JudgeData): Promise<Judgement> {
  const scale = levels.map(([label, , meaning]) => `- ${label}: ${meaning}`).join('\n');
  const { reason, verdict } = await judge.ask({
    instructions: `${task}\n\nGive your reason, then the one verdict that fits best:\n${scale}`,
    data,
    schema: z.object({ reason: REASON, verdict: z.enum(levels.map(([label]) => label)) }),
  });
  const [, value] = levels.find(([label]) => label === verdict) as Level;
  return { value, explanation: reason };
}

export function rangeOf(levels: Level[]): [number, number] {
  const values = levels.map(([, value]) => value);
  return [Math.min(...values), Math.max(...values)];
}
