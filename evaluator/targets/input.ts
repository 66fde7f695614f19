import { type Content, textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { type Json, type JsonObject, parseJson } from '../../model/json.ts';
import { bareValue } from '../datasets/formats/genkit.ts';
import { asList, asObject } from '../messages/values.ts';

/**
 * What a flow is called with: the row's own `input`, or else its prompt. Where the flow's schema asks for an object,
 * its fields are the columns of their names and the history, and a prompt in words goes in the one text that is left.
 */
export function inputOf(evalCase: EvalCase, schema?: JsonObject): Json | undefined {
  if (evalCase.input !== undefined) return evalCase.input;
  const { extra = {}, conversation_history: turns } = evalCase;
  const prompt = bareValue(evalCase.prompt);
  const filled: [string, Json][] = [];
  const open: [name: string, type: Json | undefined][] = [];
  for (const [name, field] of Object.entries(asObject(schema?.properties))) {
    const { type } = asObject(field);
    const cell = Object.hasOwn(extra, name) ? (extra[name] ?? null) : null;
    // A table's cells are all text.
    if (cell !== null)
      filled.push([name, typeof cell === 'string' && type !== 'string' ? (parseJson(cell) ?? cell) : cell]);
    else if (type === 'array' && /history$/i.test(name)) filled.push([name, chatMessages(turns)]);
    else open.push([name, type]);
  }
  const required = open.filter(([name]) => asList(schema?.required).includes(name));
  const [[name, type] = [], ...others] = required.length > 0 ? required : open;
  if (typeof prompt !== 'string' || !name || type !== 'string' || others.length > 0) return prompt;
  return Object.fromEntries([[name, prompt], ...filled]);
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
