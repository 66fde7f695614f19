import type { CaseField, EvalCase } from '../../../model/eval-case.ts';
import { jsonText } from '../../../model/json.ts';
import type { JudgeData } from '../../../model/judge.ts';
import { tagOf } from '../../judge/prompt.ts';
import { materialOf, SHOWN_FIELDS, type Shown } from './material.ts';

// Other braces, as in an example of JSON, are plain text.
const PLACEHOLDER = /\{\{|\}\}|\{([\p{L}_][\p{L}\p{M}\p{N}_ .-]{0,99})\}/gu;

const VERTEX_NAMES = new Map<string, Shown>([
  ['history', 'conversation_history'],
  ['instruction', 'system_instruction'],
]);
const VALUE_FIELDS = ['input', 'output', 'session_inputs', 'error'] as const;

/** Each `{field}` becomes the tag under which the judge gets that field, so a case's text never joins the instructions. */
export function readTemplate(template: string): { task: string; names: string[] } {
  const names = new Set<string>();
  const task = template.replace(PLACEHOLDER, (braces, name: string | undefined) => {
    if (name === undefined) return braces.charAt(0);
    names.add(name);
    return `<${tagOf(name)}>`;
  });
  return { task, names: [...names] };
}

/** The field of a case that a name stands for. Any other name is a column of the dataset. */
export function fieldNamed(name: string): CaseField {
  return VERTEX_NAMES.get(name) ?? [...SHOWN_FIELDS, ...VALUE_FIELDS].find((field) => field === name) ?? 'extra';
}

export function valueNamed(name: string, evalCase: EvalCase): JudgeData[string] {
  const field = fieldNamed(name);
  const shown = SHOWN_FIELDS.find((candidate) => candidate === field);
  if (shown) return materialOf(evalCase, [shown])[shown];
  const { extra = {} } = evalCase;
  const own = VALUE_FIELDS.find((candidate) => candidate === field);
  const value = own ? evalCase[own] : Object.hasOwn(extra, name) ? extra[name] : undefined;
  return value === undefined || value === null ? undefined : jsonText(value).trim();
}
