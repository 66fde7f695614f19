import type { FunctionCall, FunctionResponse } from './content.ts';
import type { IntermediateEvent } from './eval-case.ts';

export type ToolCall = FunctionCall & { result?: FunctionResponse };

/** The calls in the order made, each with its result. They pair by id, or else by name and order. */
export function toolCallsOf(events: IntermediateEvent[]): ToolCall[] {
  const calls: ToolCall[] = [];
  const results: FunctionResponse[] = [];
  for (const { content } of events) {
    for (const part of content.parts) {
      // V8 is slow to add a property to a copy that a spread has made.
      if ('function_call' in part) calls.push(Object.assign({}, part.function_call));
      else if ('function_response' in part) results.push(part.function_response);
    }
  }
  const callIds = new Set(calls.map((call) => call.id));
  // Reversed, so that `pop` takes the earliest.
  const waiting = new Map<string, FunctionResponse[]>();
  for (const result of results.reverse()) {
    const key = result.id && callIds.has(result.id) ? `id ${result.id}` : `name ${result.name}`;
    const queue = waiting.get(key);
    if (queue) queue.push(result);
    else waiting.set(key, [result]);
  }
  for (const call of calls) {
    const result = (call.id && waiting.get(`id ${call.id}`)?.pop()) || waiting.get(`name ${call.name}`)?.pop();
    if (result) call.result = result;
  }
  return calls;
}
