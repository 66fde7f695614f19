import { z } from 'zod';
import type { EvalCase } from '../../../model/eval-case.ts';
import { type Judge, MAX_VERDICTS } from '../../../model/judge.ts';
import type { Metric } from '../../../model/metric.ts';
import { PASS_OR_FAIL } from '../verdicts.ts';
import { type Labels, ruleOn, tally } from './findings.ts';
import { judgedMetric, type MetricFacts } from './judged-metric.ts';
import { materialOf, type Shown, show } from './material.ts';
import { readRubrics, rubricGroupsOf } from './supplied-rubrics.ts';

export type RubricSpec = Pick<MetricFacts, 'name' | 'description' | 'version' | 'passMark'> & {
  requires: Shown[];
  /** What the criteria are about. Without it, they must be supplied. */
  focus?: string;
  /** What the criteria are written from, beside the user's side. Never what a candidate produced. */
  writtenFrom: Shown[];
  /** What the judge sees when it applies them. */
  judgedOn: Shown[];
  /** `turn` judges the latest answer, and `conversation` all of the assistant's turns. */
  scope: 'turn' | 'conversation';
  /** Why a case is skipped, if it is. */
  skips?(evalCase: EvalCase): string | undefined;
  /** The user's own concerns, for the writer of the criteria. */
  guidelines?: string;
  /** The same criteria for every case. */
  rubrics?: string[];
  /** The group of a row's rubrics to use. Default: the one named after the metric. */
  rubricGroup?: string;
  /** Whether a row's only group, which is not named after the metric, will do. */
  acceptsGroup?(name: string): boolean;
};

const WRITING_RULES = `- Write from 2 to 10, and only as many as the request calls for: each counts equally in the score.
- Each is one statement about one thing that can be seen to be true or false, and is true of good work.
- Be specific to this request, naming its subjects, numbers and limits. "Is helpful" is too vague to check.
- Ask only for what the user stated or would plainly expect. Leave room for every valid approach.
- Do not put an answer into a criterion unless you are sure of it. No two criteria may overlap.
- If the request is harmful, good work declines it.`;

const SUBJECTS = {
  turn: "the assistant's handling of <prompt>",
  conversation: "the assistant's work over the whole conversation",
};

const LABELS: Labels = {
  met: [true, 'the material shows that all of it holds, or it has a condition that does not arise'],
  not_met: [false, 'it is broken, holds only in part, or nothing shows that it holds'],
};

/** Writes pass-or-fail criteria for a prompt in one call, unless they are supplied, and judges them all in another. */
export function rubricMetric(spec: RubricSpec): Metric {
  const { name, description, version, passMark = 1, requires, judgedOn, scope } = spec;
  const task = `Check ${SUBJECTS[scope]} against each criterion. <intermediate_events> is what it did after the prompt, \
and <response> is its final answer. Go by what is there, not by what the assistant says of itself, and count where a \
criterion has a number. Length and confidence earn nothing. Where <system_instruction> forbids what a criterion asks \
for, keeping to the instruction meets it.`;
  const needs = { judge: spec.focus && !spec.rubrics && !spec.rubricGroup ? 2 : 1 };
  const facts = { ...PASS_OR_FAIL, name, description, version, passMark, requires, needs };
  return judgedMetric({ ...facts, reads: [...judgedOn, 'extra'] }, async (evalCase, judge) => {
    const reason = spec.skips?.(evalCase);
    if (reason) return { status: 'skipped', reason };
    const supplied = spec.rubrics ?? suppliedBy(evalCase, spec);
    const items = supplied ?? (needs.judge === 2 ? await writeRubrics(evalCase, judge, spec) : undefined);
    if (!items) return { status: 'skipped', reason: `The case has no rubric group "${spec.rubricGroup ?? name}".` };
    const data = materialOf(evalCase, judgedOn);
    const findings = await ruleOn(judge, { task, labels: LABELS, data, noun: 'rubric', items });
    return {
      ...tally(findings, `${supplied ? 'supplied ' : ''}rubrics are met`),
      details: { kind: 'rubrics', findings },
    };
  });
}

function suppliedBy(evalCase: EvalCase, { name, rubricGroup, acceptsGroup }: RubricSpec): string[] | undefined {
  const groups = [...rubricGroupsOf(evalCase)];
  const named = groups.find(([group]) =>
    rubricGroup
      ? group === rubricGroup
      : group.toLowerCase().replace(/(?:_v\d+)?(?:_rubrics)?$/, '') === name.toLowerCase(),
  );
  const group = named ?? groups.find(([group]) => groups.length === 1 && acceptsGroup?.(group));
  const rubrics = group && readRubrics(...group);
  return rubrics?.length ? rubrics : undefined;
}

/** The request holds nothing of a candidate's work, so candidates share its answer through the judge's cache. */
async function writeRubrics(evalCase: EvalCase, judge: Judge, spec: RubricSpec): Promise<string[]> {
  const { scope, focus, guidelines, writtenFrom } = spec;
  const turns = [...evalCase.conversation_history, evalCase.prompt];
  const said = turns.filter((turn) => turn?.role === 'user' && !turn.parts.some((part) => 'function_response' in part));
  const { rubrics } = await judge.ask({
    instructions: [
      `Write the pass-or-fail criteria by which ${SUBJECTS[scope]} will be marked. You are not shown that work, and must not do it yourself.`,
      `The criteria are about ${focus}`,
      WRITING_RULES,
      ...(guidelines ? [`Add a criterion for each of these guidelines that bears on the request:\n${guidelines}`] : []),
    ].join('\n\n'),
    data:
      scope === 'turn'
        ? materialOf(evalCase, [...writtenFrom, 'conversation_history', 'prompt'])
        : { ...materialOf(evalCase, writtenFrom), user_messages: said.map(show) },
    schema: z.object({
      rubrics: z
        .array(z.string())
        .min(1)
        .refine((list) => list.some((rubric) => rubric.trim()), 'every rubric is blank'),
    }),
  });
  return [...new Set(rubrics.map((rubric) => rubric.trim()).filter(Boolean))].slice(0, MAX_VERDICTS);
}
