import { type Content, textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { type Json, parseJson } from '../../model/json.ts';

/** The structured value of some content, or else its text. */
export function valueIn(content: Content | null | undefined): Json {
  const part = content?.parts.find((candidate) => 'data' in candidate);
  return part ? part.data : unpacked(textOf(content));
}

/** The flow's own result where there is one, as Genkit's evaluators see it, or else the value of the response. */
export function answerValue({ output, response }: EvalCase): Json {
  return output === undefined ? valueIn(response) : unpacked(output);
}

/** Text that holds a JSON object or list stands for it, as in a table's cell or a model's reply. `"5"` stays text. */
export function unpacked(value: Json): Json {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}
