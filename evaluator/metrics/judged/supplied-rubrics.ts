import { z } from 'zod';
import type { EvalCase } from '../../../model/eval-case.ts';
import { isObject, type Json, parseJson } from '../../../model/json.ts';
import { MAX_VERDICTS } from '../../../model/judge.ts';

const text = z.string().trim().min(1);

const vertexRubric = z
  .object({ content: z.object({ property: z.object({ description: text }) }) })
  .transform((rubric) => rubric.content.property.description);

/** Each is a sentence, or a rubric as Vertex writes it. */
export const rubricsSchema = z.array(z.union([text, vertexRubric])).max(MAX_VERDICTS);

/** The groups of rubrics that a row brings: those of Vertex's `rubric_groups` column, and a `rubrics` column as one. */
export function rubricGroupsOf({ extra = {} }: EvalCase): Map<string, Json> {
  const column = cell(extra.rubric_groups ?? extra.rubricGroups) ?? {};
  if (!isObject(column)) throw new Error('The column rubric_groups must map the name of each group to its rubrics.');
  const groups = [...Object.entries(column), ['rubrics', cell(extra.rubrics) ?? null] as const];
  // A table gives every row all of the groups, with null for those that it lacks.
  return new Map(groups.filter(([, group]) => group !== null));
}

export function readRubrics(name: string, group: Json): string[] {
  const { data } = rubricsSchema.safeParse(
    isObject(group) ? group.rubrics : typeof group === 'string' ? [group] : group,
  );
  if (data) return data;
  throw new Error(
    `The group "${name}" must be a list of at most ${MAX_VERDICTS} rubrics, each a text or { content: { property: { description } } }.`,
  );
}

/** CSV holds nested values as JSON text, and nothing as an empty text. */
function cell(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string') return value;
  return value.trim() ? (parseJson(value) ?? value) : undefined;
}
