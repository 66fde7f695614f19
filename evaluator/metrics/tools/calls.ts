import type { Content, FunctionCall } from '../../../model/content.ts';
import type { CaseField, EvalCase } from '../../../model/eval-case.ts';
import { isObject, type Json } from '../../../model/json.ts';
import type { Verdict } from '../../../model/metric.ts';
import { unpacked, valueIn } from '../structured-value.ts';
import { skipIfUnknown } from '../unrecorded.ts';

/** The fields that the functions here read. */
export const CALL_FIELDS: CaseField[] = ['response', 'reference', 'intermediate_events', 'extra', 'unrecorded'];

/** The calls in one of Vertex's trajectory columns. Undefined if the case has none. */
export function callsInColumn({ extra }: EvalCase, column: string): FunctionCall[] | undefined {
  const value = unpacked(extra?.[column] ?? '');
  if (value === '') return undefined;
  const calls = Array.isArray(value) ? value.map(callOf) : undefined;
  if (calls?.every(({ name }) => name)) return calls;
  throw new Error(`${column} must be a list of { tool_name, tool_input }, or that as JSON text.`);
}

/** The calls that some content spells out, as Vertex's `{ content, tool_calls }` or a trajectory. Undefined for prose. */
export function callsWrittenIn(content: Content | null | undefined): FunctionCall[] | undefined {
  const value = valueIn(content);
  if (isObject(value) && 'tool_calls' in value) return [value.tool_calls ?? []].flat().map(callOf);
  const isCall = (item: Json): boolean =>
    isObject(item) && ['tool_name', 'arguments', 'args', 'function'].some((key) => key in item);
  return Array.isArray(value) && value.length > 0 && value.every(isCall) ? value.map(callOf) : undefined;
}

/** The calls that the run itself made, in order. */
export function callsMade({ intermediate_events, response }: EvalCase): FunctionCall[] {
  return [...intermediate_events.map(({ content }) => content), response].flatMap(callParts);
}

/** The skip to return if a run's calls are unknown. Without its replies, a run that shows none may have made some. */
export function skipIfCallsUnknown(evalCase: EvalCase): Verdict | undefined {
  if (callsInColumn(evalCase, 'predicted_trajectory')) return undefined;
  const showsCalls = callsMade(evalCase).length > 0;
  return skipIfUnknown(evalCase, showsCalls ? ['intermediate_events'] : ['intermediate_events', 'response']);
}

/** The calls that the reference expects. Undefined if it does not say. */
export function callsInReference({ reference }: EvalCase): FunctionCall[] | undefined {
  const parts = callParts(reference);
  return parts.length > 0 ? parts : callsWrittenIn(reference);
}

/** With content capture off, a call's arguments are unknown rather than wrong. */
export function lacksArguments({ unrecorded }: EvalCase, calls: FunctionCall[]): boolean {
  return !!unrecorded?.includes('prompt') && calls.length > 0 && calls.every(({ args }) => isBlank(args));
}

function isBlank(args: Json): boolean {
  return args === null || (isObject(args) && Object.keys(args).length === 0);
}

function callParts(content: Content | null | undefined): FunctionCall[] {
  return content?.parts.flatMap((part) => ('function_call' in part ? part.function_call : [])) ?? [];
}

/** Reads Vertex's two shapes of a call, Gemini's and OpenAI's. The name is empty if there is none. */
function callOf(item: Json): FunctionCall {
  const call = isObject(item) && isObject(item.function) ? item.function : item;
  if (!isObject(call)) return { name: '', args: null };
  const name = call.tool_name ?? call.name;
  const args = call.tool_input ?? call.arguments ?? call.args ?? null;
  return { name: typeof name === 'string' ? name : '', args: unpacked(args) };
}
