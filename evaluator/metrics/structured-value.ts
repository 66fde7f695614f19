import { type Content, textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { type Json, parseJson } from '../../model/json.ts';

/** The structured value of some content, or else its text. Media or a tool call with no text stands for itself. */
export function valueIn(content: Content | null | undefined): Json {
  const part = content?.parts.find((candidate) => 'data' in candidate);
  if (part) return part.data;
  const text = textOf(content);
  const others = text === '' ? content?.parts.filter((other) => !('text' in other)) : undefined;
  return others?.length ? (others as Json[]) : unpacked(text);
}

/** The flow's own result where there is one, as Genkit's evaluators see it, or else the value of the response. */
export function answerValue({ output, response }: EvalCase): Json {
  return output === undefined ? valueIn(response) : unpacked(output);
}

/** Text that holds a JSON object or list stands for it, as in a table's cell or a model's reply. `"5"` stays text. */
export function unpacked(value: Json): Json {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}
