import type { Content, FunctionCall, FunctionResponse } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { readMessage } from '../messages/messages.ts';
import { unprinted } from '../messages/printed.ts';
import { structured } from '../messages/values.ts';
import type { Call } from './call.ts';
import { groupBy } from './groups.ts';

type Pending = { call: FunctionCall; result: FunctionResponse | undefined };

/** How many later calls of the same agent are searched for a result, when agents work side by side. */
const MAX_TRIES = 4;

/** A result that carries its call's id and name, so that the two pair. */
export function responseTo({ id, name }: FunctionCall, value: Json, error?: string): FunctionResponse {
  const response = unprinted(value);
  const result: FunctionResponse = id ? { id, name, response } : { name, response };
  if (error !== undefined) result.error = error;
  return result;
}

/** What a tool's own spans say that it returned or threw. */
export function recordedResult(call: FunctionCall, ran: Call): FunctionResponse | undefined {
  const output = ran.first((step) => step.output);
  const error = ran.first((step) => step.error);
  if (output === undefined) return error === undefined ? undefined : responseTo(call, { error }, error);
  // LangChain's tools return the message that will carry their result.
  const value = structured(output);
  const message = isObject(value) ? (readMessage(value) ?? readMessage(value.output)) : undefined;
  const [sent] = resultsIn(message ? [message] : []);
  return responseTo(call, sent ? sent.response : value, error ?? sent?.error);
}

export function resultsIn(messages: Content[]): FunctionResponse[] {
  const results: FunctionResponse[] = [];
  for (const { parts } of messages) {
    for (const part of parts) if ('function_response' in part) results.push(part.function_response);
  }
  return results;
}

/** A result with no span shows in the reply itself, for a tool that the vendor runs, or in the next request. */
export function addReplayedResults(round: Pending[], askedBy: Call, following: Call[]): void {
  addResults(round, resultsIn(askedBy.reply ? [askedBy.reply] : []));
  const ids = new Set(round.map(({ call }) => call.id));
  for (const [at, next] of following
    .filter(({ host }) => host === askedBy.host)
    .slice(0, MAX_TRIES)
    .entries()) {
    if (round.every(({ result }) => result)) return;
    const messages = next.request?.messages ?? [];
    const identified = resultsIn(messages)
      .filter(({ id }) => id && ids.has(id))
      .slice(-round.length);
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === 'model') + 1);
    // Without ids, only the very next call can be trusted to continue this one.
    addResults(round, identified.length === round.length || at > 0 ? identified : resultsIn(latest));
  }
}

/** Pairs by id if every result has one of the calls', and otherwise by name and order: some producers' ids mispair. */
export function addResults(round: Pending[], results: FunctionResponse[]): void {
  const ids = new Set(round.map(({ call }) => call.id));
  const byId = results.every(({ id }) => id && ids.has(id));
  const byName = results.every(({ name }) => name);
  const keyOf = ({ id, name }: FunctionCall | FunctionResponse): string | undefined => (byId ? id : byName ? name : '');
  const waiting = groupBy(results.toReversed(), keyOf);
  for (const pending of round) {
    const result = waiting.get(keyOf(pending.call))?.pop();
    if (result) pending.result ??= responseTo(pending.call, result.response, result.error);
  }
}
