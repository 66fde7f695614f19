import type { Content } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { Json } from '../../../model/json.ts';
import { hasToolParts } from '../../messages/conversation.ts';
import { type FlatRow, flatRow, withoutData } from './flat-row.ts';

/** How one vendor writes the two halves of a model call. */
export type Vendor = {
  request(evalCase: EvalCase, turns: Content[]): FlatRow;
  response(reply: Content, finishReason: EvalCase['finish_reason']): Json;
};

/** A case as `{ request, response }`. What a model call cannot hold stays in columns beside them. */
export function exchangeRow(evalCase: EvalCase, vendor: Vendor): Record<string, unknown> {
  const flat = flatRow(evalCase);
  if (!evalCase.prompt) return flat;
  const { id, prompt, response, instruction, conversation_history, tools, request_settings, ...columns } = flat;
  const events = evalCase.intermediate_events.map(({ content }) => content);
  // In a request, a turn without tools would be taken for the prompt or the reference.
  const later = events.every(hasToolParts) ? events : [];
  const reply = evalCase.response ?? (later.at(-1)?.role === 'model' ? later.pop() : undefined);
  const turns = [...evalCase.conversation_history, evalCase.prompt, ...later].map(withoutData);
  return {
    id,
    request: vendor.request(evalCase, turns),
    response: reply && vendor.response(withoutData(reply), evalCase.finish_reason),
    ...columns,
    ...(later === events && { intermediate_events: undefined }),
    ...(reply && { finish_reason: undefined }),
  };
}
