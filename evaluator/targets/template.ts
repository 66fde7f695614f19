import { textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { isObject, type Json, type JsonObject, jsonText } from '../../model/json.ts';
import { chatMessages, inputOf } from './input.ts';

const PLACEHOLDER = /\{\{ *([^{}]{1,200}?) *\}\}/g;

type Fields = Record<string, Json | undefined>;

/** What a template can name: these, and the row's other columns. The reference is not among them. */
export function fieldsOf(evalCase: EvalCase, runContext?: JsonObject): Fields {
  const { id, prompt, system_instruction: system, conversation_history: history, context, extra } = evalCase;
  return {
    ...extra,
    id,
    input: inputOf(evalCase),
    prompt: textOf(prompt),
    system: system && textOf(system),
    history: chatMessages(history),
    messages: chatMessages([system ?? [], history, prompt ?? []].flat()),
    documents: context.map(({ text }) => text),
    session_inputs: evalCase.session_inputs,
    context: runContext,
  };
}

/**
 * Fills in the placeholders in a value's strings. A string that is one placeholder becomes that value, type and all.
 * What is filled in is never read again, so users' text can add neither structure nor placeholders.
 */
export function fillTemplate(template: Json, fields: Fields): Json | undefined {
  if (Array.isArray(template)) return template.map((item) => fillTemplate(item, fields) ?? null);
  if (isObject(template)) {
    const entries = Object.entries(template).map(([key, item]) => [key, fillTemplate(item, fields)]);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
  if (typeof template !== 'string') return template;
  const [first] = template.matchAll(PLACEHOLDER);
  if (first?.[0] === template) return fieldAt(fields, first[1] ?? '');
  return template.replace(PLACEHOLDER, (_, path) => jsonText(fieldAt(fields, path) ?? ''));
}

function fieldAt(fields: Fields, path: string): Json | undefined {
  if (Object.hasOwn(fields, path)) return fields[path];
  if (Object.hasOwn(fields, stepsOf(path)[0] ?? '')) return valueAt(fields as JsonObject, path);
  throw new Error(`The template has {{${path}}}, but the row has only ${Object.keys(fields).join(', ')}.`);
}

/** Follows a path such as `choices[0].message.content`. An index may count from the end. */
export function valueAt(value: Json | undefined, path: string): Json | undefined {
  return stepsOf(path).reduce((inner, step) => {
    if (Array.isArray(inner)) return /^-?\d+$/.test(step) ? inner.at(Number(step)) : undefined;
    return isObject(inner) && Object.hasOwn(inner, step) ? inner[step] : undefined;
  }, value);
}

function stepsOf(path: string): string[] {
  return path.replace(/^\$(?=[.[]|$)/, '').match(/[^.[\]]+/g) ?? [];
}
