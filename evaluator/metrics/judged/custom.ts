import { z } from 'zod';
import type { Judge, JudgeData } from '../../../model/judge.ts';
import type { Metric } from '../../../model/metric.ts';
import { hashJson } from '../canonical-json.ts';
import { type Judgement, judgedMetric, REASON } from './judged-metric.ts';
import { SHOWN_FIELDS } from './material.ts';
import { type Level, rangeOf, rate } from './rating.ts';
import { type RubricSpec, rubricMetric } from './rubric-metric.ts';
import { RUBRIC_SPECS } from './rubric-specs.ts';
import { rubricsSchema } from './supplied-rubrics.ts';
import { fieldNamed, readTemplate, valueNamed } from './template.ts';

const text = z.string().trim().min(1, 'must not be empty');
const lines = z.union([text, z.array(text).min(1)]);
const common = { name: z.string(), description: z.string().optional(), passMark: z.number().optional() };

const scoring = {
  ...common,
  better: z.enum(['higher', 'lower', 'zero']).optional(),
  /** What each score means. */
  scale: z
    .record(z.string(), text)
    .refine((scale) => Object.keys(scale).every((key) => /^-?\d+(?:\.\d+)?$/.test(key)), 'must have numbers as keys')
    .refine((scale) => Object.keys(scale).length > 1, 'must have at least two scores')
    .optional(),
  /** In place of a scale: any number from the first to the second. */
  range: z.tuple([z.number(), z.number()]).optional(),
};

function checkScoring({ scale, range, better }: z.output<z.ZodObject<typeof scoring>>, context: z.RefinementCtx): void {
  if (scale && range) context.addIssue({ code: 'custom', path: ['range'], message: 'cannot be given with a scale' });
  if (!scale && !range && better && better !== 'higher') {
    context.addIssue({
      code: 'custom',
      path: ['better'],
      message: 'needs a scale or a range, since a pass is always 1',
    });
  }
}

const SCHEMAS = {
  criteria: z
    .strictObject({ ...scoring, criteria: lines, fields: z.array(text).min(1).optional() })
    .superRefine(checkScoring),
  template: z
    .strictObject({
      ...scoring,
      template: text.refine((template) => readTemplate(template).names.length > 0, 'must name a {field}'),
    })
    .superRefine(checkScoring),
  rubrics: z
    .strictObject({
      ...common,
      extends: text
        .toLowerCase()
        .pipe(z.enum(RUBRIC_SPECS.map(({ name }) => name)))
        .default('general_quality'),
      guidelines: lines.optional(),
      rubrics: rubricsSchema.min(1).optional(),
      rubricGroup: text.optional(),
    })
    .refine(
      ({ guidelines, rubrics, rubricGroup }) => [guidelines, rubrics, rubricGroup].filter(Boolean).length === 1,
      'must have one of guidelines, rubrics and rubricGroup',
    ),
};

type Schemas = typeof SCHEMAS;

/** A judged metric that is described in the config, with no code. */
export type CustomJudge = z.input<Schemas[keyof Schemas]>;

// Never required, since a first turn has none.
const HISTORY = ['history', 'conversation_history'];

const PASS_OR_FAIL_LEVELS: Level[] = [
  ['pass', 1, 'it meets all that is asked above'],
  ['fail', 0, 'it falls short in some way'],
];

/** Turns a `CustomJudge` into a metric, and leaves anything else as it is. For `z.preprocess`. */
export function expandCustomJudge(entry: unknown, context: z.RefinementCtx): unknown {
  if (typeof entry !== 'object' || entry === null || 'score' in entry) return entry;
  const isRubrics = ['guidelines', 'rubrics', 'rubricGroup', 'extends'].some((key) => key in entry);
  const kind = 'criteria' in entry ? 'criteria' : 'template' in entry ? 'template' : isRubrics && 'rubrics';
  if (!kind) return entry;
  const { data, error } = SCHEMAS[kind].safeParse(entry);
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
  if (!data) return z.NEVER;
  // Scores from before an edit are never pooled with those from after it.
  const version = hashJson({ ...data, description: undefined }).slice(0, 8);
  return 'extends' in data ? withRubrics(data, version) : withScale(data, version);
}

function withRubrics(spec: z.output<Schemas['rubrics']>, version: string): Metric {
  const { extends: baseName, guidelines, ...own } = spec;
  const base = RUBRIC_SPECS.find(({ name }) => name === baseName) as RubricSpec;
  return rubricMetric({
    ...base,
    ...own,
    version: `${base.version ?? 1}.${version}`,
    focus: base.focus ?? 'the guidelines below.',
    guidelines: guidelines && listed(guidelines),
    acceptsGroup: undefined,
  });
}

function withScale(spec: z.output<Schemas['criteria'] | Schemas['template']>, version: string): Metric {
  const { name, description, better, scale } = spec;
  const { task, names, optional } =
    'template' in spec
      ? { ...readTemplate(spec.template), optional: HISTORY }
      : {
          task: `Judge the assistant's work, and above all its answer, by these criteria:\n${listed(spec.criteria)}`,
          names: spec.fields ?? SHOWN_FIELDS,
          optional: spec.fields ? HISTORY : SHOWN_FIELDS.filter((field) => field !== 'response'),
        };
  const levels = scale
    ? Object.entries(scale)
        .map(([score, meaning]): Level => [score, Number(score), meaning])
        .sort((a, b) => a[1] - b[1])
    : PASS_OR_FAIL_LEVELS;
  const range = spec.range ?? rangeOf(levels);
  const passMark = spec.passMark ?? (scale || spec.range ? undefined : 1);
  const required = names.filter((field) => !optional.includes(field));
  const requires = required.map(fieldNamed).filter((field) => field !== 'extra');
  const facts = { name, description, version, better, range, passMark, requires, reads: names.map(fieldNamed) };
  return judgedMetric(facts, async (evalCase, judge) => {
    const data = new Map(names.map((field) => [field, valueNamed(field, evalCase)]));
    const missing = required.find((field) => !data.get(field)?.length);
    if (missing) return { status: 'skipped', reason: `The case has no ${missing}.` };
    const material = Object.fromEntries(data);
    return spec.range ? rateInRange(judge, task, range, material) : rate(judge, task, levels, material);
  });
}

async function rateInRange(
  judge: Judge,
  task: string,
  [low, high]: [number, number],
  data: JudgeData,
): Promise<Judgement> {
  // A refinement keeps the bounds out of the JSON schema, where some providers refuse them.
  const score = z.number().refine((value) => value >= low && value <= high, `must be from ${low} to ${high}`);
  const answer = await judge.ask({
    instructions: `${task}\n\nGive your reason, then a score from ${low} to ${high}.`,
    data,
    schema: z.object({ reason: REASON, score }),
  });
  return { value: answer.score, explanation: answer.reason };
}

function listed(items: string | string[]): string {
  return typeof items === 'string' ? items : items.map((item) => `- ${item}`).join('\n');
}
