import { type Content, type Part, textOf } from '../../../model/content.ts';
import type { ContextDocument, EvalCase } from '../../../model/eval-case.ts';
import type { Json } from '../../../model/json.ts';
import { columnNamed, plain } from '../columns.ts';
import { responseReading } from '../rows/exchange.ts';

export type FlatRow = Record<string, Json | undefined>;

/** A case under Vertex's column names, with plain text wherever that holds all of it. */
export function flatRow(evalCase: EvalCase): FlatRow {
  const some = <Item>(list: Item[] | undefined): Item[] | undefined => (list?.length ? list : undefined);
  return {
    id: evalCase.id,
    prompt: cellOf(evalCase.prompt) ?? null,
    response: cellOf(evalCase.response),
    reference: cellOf(evalCase.reference),
    context: some(evalCase.context)?.map(documentOf),
    instruction: cellOf(evalCase.system_instruction),
    conversation_history: some(evalCase.conversation_history)?.map(withoutData),
    intermediate_events: some(evalCase.intermediate_events)?.map((event) => ({
      ...event,
      content: withoutData(event.content),
    })),
    session_inputs: evalCase.session_inputs,
    input: evalCase.input,
    output: evalCase.output,
    tools: some(evalCase.tools),
    request_settings: evalCase.request_settings,
    error: evalCase.error,
    finish_reason: evalCase.finish_reason,
    traceIds: some(evalCase.traceIds),
    ...extraColumns(evalCase),
  };
}

/** Each as a column of its own, except that those whose names would be misread go together under `extra`. */
export function extraColumns({ extra }: EvalCase): FlatRow {
  if (!extra) return {};
  const clashes = ([name]: [string, Json]): boolean =>
    columnNamed(name) !== undefined || name !== name.trim() || MEANINGFUL.test(plain(name));
  const entries = Object.entries(extra);
  const apart = entries.filter(clashes);
  if (apart.length === 0) return extra;
  return { ...Object.fromEntries(entries.filter((entry) => !clashes(entry))), extra: Object.fromEntries(apart) };
}

const MEANINGFUL = /^(?:|answer|messages|contents|(?:in|out)putjson|unnamed:\d+)$/;

export function cellOf(content: Content | null | undefined): Json | undefined {
  if (!content) return undefined;
  const isText = content.parts.every((part) => ('text' in part && !part.thought) || 'data' in part);
  if (!isText) return withoutData(content);
  const text = textOf(content);
  // Text that would be read as a message or a failure is wrapped, and so stays text.
  const isPlain = !/^\s*\{/.test(text) || textOf(responseReading(text, false).response) === text;
  return isPlain ? text : { role: content.role, parts: [{ text }] };
}

/** No vendor has a part for a bare value, so it goes as its JSON. */
export function withoutData({ role, parts }: Content): Content {
  return { role, parts: parts.map((part): Part => ('data' in part ? { text: JSON.stringify(part.data) } : part)) };
}

function documentOf({ value, ...document }: ContextDocument): Json {
  return Object.keys(document).length > 1 ? document : document.text;
}
