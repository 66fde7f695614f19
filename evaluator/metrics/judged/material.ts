import { type Content, type Part, textOf } from '../../../model/content.ts';
import type { CaseField, EvalCase } from '../../../model/eval-case.ts';
import { jsonText } from '../../../model/json.ts';
import type { JudgeData } from '../../../model/judge.ts';
import { unknownIn } from '../unrecorded.ts';

const SPEAKERS = { user: 'User', model: 'Assistant', system: 'System' };

/** How each field of a case is put before the judge, under its own name. */
const VIEWS = {
  system_instruction: (c) => show(c.system_instruction),
  tools: (c) => c.tools?.map((tool) => JSON.stringify(tool)),
  context: (c) => c.context.map(({ text }) => text).filter((text) => /\S/.test(text)),
  conversation_history: (c) => c.conversation_history.map(showTurn).filter(Boolean),
  prompt: (c) => show(c.prompt),
  intermediate_events: (c) =>
    c.intermediate_events
      .flatMap(({ author, content }) => {
        const text = show(content);
        return text && `${author}: ${text}`;
      })
      .filter(Boolean),
  reference: (c) => show(c.reference),
  response: (c) => show(c.response),
} satisfies Partial<Record<CaseField, (evalCase: EvalCase) => JudgeData[string]>>;

export type Shown = keyof typeof VIEWS;

/** In the order in which things happened. */
export const SHOWN_FIELDS = Object.keys(VIEWS) as Shown[];

export function materialOf(evalCase: EvalCase, fields: Shown[]): JudgeData {
  const chosen = SHOWN_FIELDS.filter((field) => fields.includes(field));
  const unknown = unknownIn(evalCase, chosen);
  return Object.fromEntries(
    chosen.map((field) => [field, unknown.includes(field) ? '[… not shown]' : VIEWS[field](evalCase)]),
  );
}

/** Content as text, with tool calls and results written out, media named, and thoughts left out. */
export function show(content: Content | null | undefined): string {
  return [textOf(content), ...(content?.parts ?? []).map(showOther)].filter((text) => /\S/.test(text)).join('\n');
}

export function isMedia(part: Part): boolean {
  return 'inline_data' in part || 'file_data' in part;
}

function showOther(part: Part): string {
  if ('function_call' in part) return `Calls ${part.function_call.name} with ${jsonText(part.function_call.args)}`;
  if ('function_response' in part) {
    const { name, response, error } = part.function_response;
    return error === undefined ? `Result of ${name}: ${jsonText(response)}` : `${name} failed: ${error}`;
  }
  if ('inline_data' in part) return `[${part.inline_data.mime_type} not shown]`;
  return 'file_data' in part ? `[${part.file_data.mime_type ?? 'file'} not shown]` : '';
}

function showTurn(turn: Content): string {
  const text = show(turn);
  const speaker = turn.parts.some((part) => 'function_response' in part) ? 'Tool' : SPEAKERS[turn.role];
  return text && `${speaker}: ${text}`;
}
