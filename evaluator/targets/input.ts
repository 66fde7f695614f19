import { type Content, textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import { bareValue } from '../datasets/formats/genkit.ts';
import { asList, asObject } from '../messages/values.ts';

/**
 * What a flow is called with: the row's own `input`, or else its prompt. Where the flow's schema asks for an object
 * with one text, a prompt in words goes there, and the history goes in a field that is named for it.
 */
export function inputOf(evalCase: EvalCase, schema?: JsonObject): Json | undefined {
  if (evalCase.input !== undefined) return evalCase.input;
  const prompt = bareValue(evalCase.prompt);
  const fields = Object.entries(asObject(schema?.properties));
  const required = fields.filter(([key]) => fields.length === 1 || asList(schema?.required).includes(key));
  const historyKey = fields.find(([key, field]) => /history$/i.test(key) && asObject(field).type === 'array')?.[0];
  const [[key, field] = [], ...others] = required.filter(([name]) => name !== historyKey);
  if (typeof prompt !== 'string' || !key || others.length > 0 || asObject(field).type !== 'string') return prompt;
  return { [key]: prompt, ...(historyKey && { [historyKey]: chatMessages(evalCase.conversation_history) }) };
}

/** Turns as most apps take them. */
export function chatMessages(turns: Content[]): { role: string; content: string }[] {
  return turns
    .map((turn) => ({ role: turn.role === 'model' ? 'assistant' : turn.role, content: textOf(turn) }))
    .filter(({ content }) => content !== '');
}

/** The run context, with what the row says of its session: `state`, `session_inputs` and `history`. */
export function runContextOf(evalCase: EvalCase, given: JsonObject | undefined): JsonObject {
  const { session_inputs, conversation_history: turns } = evalCase;
  const { state } = asObject(session_inputs);
  return {
    ...given,
    ...(session_inputs !== undefined && { session_inputs }),
    ...(state !== undefined && { state }),
    ...(turns.length > 0 && { history: chatMessages(turns) }),
  };
}
