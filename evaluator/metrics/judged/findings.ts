import { z } from 'zod';
import type { Finding, Judge, JudgeData } from '../../../model/judge.ts';
import { cutText } from '../../../model/text.ts';
import { REASON } from './judged-metric.ts';

/** What each label means to the judge, and whether it counts for the score, against it, or neither (null). */
export type Labels = Record<string, [passed: boolean | null, meaning: string]>;

type Ruling = { task: string; labels: Labels; data: JudgeData; noun: string; items: string[] };

/**
 * A verdict on each item, in one call. The items stand in `<{noun}s>`. The schema has a required key for each, so a
 * judge that leaves one out fails, and never shrinks the denominator.
 */
export async function ruleOn(judge: Judge, { task, labels, data, noun, items }: Ruling): Promise<Finding[]> {
  const ruling = z.object({ reason: REASON, verdict: z.enum(Object.keys(labels)) });
  const keys = items.map((_, index) => `${noun}_${index + 1}`);
  const scale = Object.entries(labels).map(([label, [, meaning]]) => `- ${label}: ${meaning}`);
  const answer = await judge.ask({
    instructions: `${task}\n\nTake each item of <${noun}s> by itself. Give your reason, then one verdict:\n${scale.join('\n')}`,
    data: { ...data, [`${noun}s`]: items },
    schema: z.object(Object.fromEntries(keys.map((key) => [key, ruling]))),
  });
  return keys.map((key, index) => {
    const { verdict, reason } = answer[key] as z.infer<typeof ruling>;
    return { text: cutText(items[index] as string, 1000), verdict, passed: labels[verdict]?.[0] ?? null, reason };
  });
}

/** The share of the findings that did not fail, and a summary such as `2 of 3 criteria are met.` with the first failure. */
export function tally(findings: Finding[], predicate: string): { value: number; explanation: string } {
  const failed = findings.filter(({ passed }) => passed === false);
  const good = findings.length - failed.length;
  const [first] = failed;
  const example = first ? ` Not this one: "${cutText(first.text, 200)}" ${first.reason}` : '';
  return { value: good / findings.length, explanation: `${good} of ${findings.length} ${predicate}.${example}` };
}
