import { isDeepStrictEqual } from 'node:util';
import type { StepChoice } from '../../model/extraction.ts';
import type { Json } from '../../model/json.ts';
import { cutText } from '../../model/text.ts';
import type { Step } from '../reconstruct/step.ts';
import { byStart } from '../reconstruct/steps.ts';

/** A step's own argument or result. Where it recorded only messages, a query or documents, it is those. */
export function sideOf(step: Step, side: StepChoice['side']): Json | undefined {
  const own = step[side];
  if (own !== undefined) return own;
  if (side === 'input') return step.query ?? (step.request?.messages as Json | undefined);
  return step.documents?.map(({ text, value }) => value ?? text) ?? (step.reply?.content as Json | undefined);
}

/** The steps with this name, or with this span name, in the order of the tree. Throws if there are none. */
export function stepsNamed(steps: Step[], name: string): Step[] {
  const named = steps.filter((step) => step.span.name === name || step.name === name);
  if (named.length > 0) return named;
  const names = cutText([...new Set(steps.map((step) => step.name))].join(', '), 300);
  throw new Error(`the trace has no step named "${name}" (it has ${names})`);
}

/** One step's value as it is, or several steps' values in one list. Throws if no step of the name recorded one. */
export function readStep(steps: Step[], { step: name, side }: StepChoice): { value: Json; steps: Step[] } {
  const named = stepsNamed(steps, name);
  const found: { step: Step; value: Json }[] = [];
  for (const step of named) {
    const value = sideOf(step, side);
    const last = found.at(-1);
    // Two instrumentations can record one step, the one inside the other.
    const repeated = last?.step.contains(step) && isDeepStrictEqual(last.value, value);
    if (value !== undefined && !repeated) found.push({ step, value });
  }
  const [first] = found.sort((a, b) => byStart(a.step, b.step));
  if (!first) {
    const error = side === 'output' ? named.at(-1)?.error : undefined;
    throw new Error(`the step "${name}" ${error === undefined ? `recorded no ${side}` : `failed: ${error}`}`);
  }
  return {
    value: found.length === 1 ? first.value : found.flatMap(({ value }) => value),
    steps: found.map(({ step }) => step),
  };
}
