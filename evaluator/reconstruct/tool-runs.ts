import { isDeepStrictEqual } from 'node:util';
import type { Content, FunctionCall, FunctionResponse } from '../../model/content.ts';
import { isObject, type Json } from '../../model/json.ts';
import { splitConversation } from '../messages/conversation.ts';
import { readMessage } from '../messages/messages.ts';
import { unprinted } from '../messages/printed.ts';
import { asObject, structured } from '../messages/values.ts';
import type { Call } from './call.ts';
import type { Outline } from './outline.ts';
import type { Step } from './step.ts';
import { byStart } from './steps.ts';

/** One use of a tool, pieced together from the model's request, the tool's span and the next model call's input. */
export type ToolRun = {
  call: FunctionCall;
  result: FunctionResponse | undefined;
  /** The model call that asked for it, if its reply was recorded. */
  askedBy: Call | undefined;
  /** The tool's own spans, if it has any. */
  ran: Call | undefined;
  /** The span that places it in time. */
  step: Step;
};

/** How many calls ahead or back a request and its result can be, when agents work side by side. */
const REACH = 64;

/** The current turn's tool runs, each once, in the order asked for. */
export function toolRunsOf({ modelCalls, mainCalls, toolCalls, subject }: Outline): ToolRun[] {
  const runs: ToolRun[] = [];
  const rounds = new Map<Call, ToolRun[]>();
  for (const askedBy of modelCalls) {
    if (askedBy.host && askedBy.host.kind !== 'tool') continue;
    const round = askedBy.toolRequests.map((call) => ({
      call,
      result: undefined,
      askedBy,
      ran: undefined,
      step: askedBy.step,
    }));
    if (round.length > 0) rounds.set(askedBy, round);
    for (const run of round) runs.push(run);
  }
  const spans = toolCalls.filter(({ steps }) => steps[0] !== subject);
  const unasked = attachSpans(runs, spans);
  for (const [at, askedBy] of modelCalls.entries()) {
    const round = rounds.get(askedBy);
    if (round?.some((run) => !run.result)) attachReplayedResults(round, askedBy, modelCalls.slice(at + 1, at + REACH));
  }

  const replayed = replayedOnly(mainCalls, runs);
  const unexplained = attachSpans(replayed, unasked, false).map((ran) => {
    const input = ran.first((step) => step.input);
    const id = ran.first((step) => step.read('callId'));
    const call = { ...(id && { id }), name: ran.step.name, args: input ?? {} };
    return { call, result: resultOf(call, ran), askedBy: undefined, ran, step: ran.step };
  });
  if (replayed.length + unexplained.length === 0) return runs;
  return [...replayed, ...runs, ...unexplained].sort((a, b) => byStart(a.step, b.step));
}

/**
 * Gives each run the span that carried it out: the one with its id or else, of the open requests for that tool, one
 * with its arguments or the earliest of the latest round. Returns the spans that no run explains.
 */
function attachSpans(runs: ToolRun[], spans: Call[], timed = true): Call[] {
  if (runs.length === 0) return spans;
  const open = new Map<string, ToolRun[]>();
  const left: Call[] = [];
  let next = 0;
  for (const ran of spans) {
    for (let run = runs[next]; run && (!timed || run.step.span.startNs <= ran.step.span.startNs); run = runs[++next]) {
      const queue = open.get(run.call.name);
      if (queue) queue.push(run);
      else open.set(run.call.name, [run]);
    }
    const id = ran.first((step) => step.read('callId'));
    const queue = open.get(ran.step.name) ?? (id ? queueWithId(open, id) : undefined) ?? [];
    const run = pick(queue.slice(-REACH), ran, id);
    if (!run) {
      left.push(ran);
      continue;
    }
    queue.splice(queue.lastIndexOf(run), 1);
    run.ran = ran;
    run.result = resultOf(run.call, ran) ?? run.result;
    if (!timed) run.step = ran.step;
  }
  return left;
}

/** A span may be named after the function behind a tool, and not as the model knows it. */
function queueWithId(open: Map<string, ToolRun[]>, id: string): ToolRun[] | undefined {
  return open.size > REACH
    ? undefined
    : [...open.values()].find((queue) => queue.slice(-REACH).some(({ call }) => call.id === id));
}

function pick(open: ToolRun[], ran: Call, id: string | undefined): ToolRun | undefined {
  if (open.length < 2) return open[0];
  const latest = open.filter((run) => run.askedBy === open.at(-1)?.askedBy);
  const candidates = [...latest, ...open];
  const byId = id ? candidates.find(({ call }) => call.id === id) : undefined;
  if (byId) return byId;
  const input = ran.first((step) => step.input);
  // LangChain's instrumentations reduce an object with one field to its value, and Python's write it as a literal.
  const text = typeof input === 'string' ? input : JSON.stringify(input ?? null);
  const isIn = (value: Json): boolean => typeof value === 'object' || text.includes(String(value));
  return (
    candidates.find(({ call }) => isDeepStrictEqual(call.args, input)) ??
    latest.find(({ call }) => Object.values(asObject(call.args)).every(isIn)) ??
    latest[0]
  );
}

function responseTo({ id, name }: FunctionCall, value: Json, error?: string): FunctionResponse {
  const response = unprinted(value);
  const result: FunctionResponse = id ? { id, name, response } : { name, response };
  if (error !== undefined) result.error = error;
  return result;
}

function resultOf(call: FunctionCall, ran: Call): FunctionResponse | undefined {
  const output = ran.first((step) => step.output);
  const { error } = ran;
  if (output === undefined) return error === undefined ? undefined : responseTo(call, { error }, error);
  // LangChain's tools return the message that will carry their result.
  const value = structured(output);
  const [part] = (isObject(value) && (readMessage(value) ?? readMessage(value.output))?.parts) || [];
  const sent = part && 'function_response' in part ? part.function_response : undefined;
  return responseTo(call, sent ? sent.response : value, error ?? sent?.error);
}

function resultsIn(messages: Content[]): FunctionResponse[] {
  return messages.flatMap(({ parts }) =>
    parts.flatMap((part) => ('function_response' in part ? part.function_response : [])),
  );
}

/** A result with no span shows in the reply itself, for a tool that the vendor runs, or in the next request. */
function attachReplayedResults(round: ToolRun[], askedBy: Call, following: Call[]): void {
  pairResults(round, resultsIn(askedBy.reply ? [askedBy.reply] : []));
  let tries = 0;
  for (const next of following) {
    if (next.host !== askedBy.host) continue;
    if (round.every((run) => run.result) || ++tries > 4) return;
    const messages = next.request?.messages ?? [];
    const since = messages.slice(messages.findLastIndex(({ role }) => role === 'model') + 1);
    const ids = new Set(round.map(({ call }) => call.id));
    const identified = resultsIn(messages)
      .filter(({ id }) => id && ids.has(id))
      .slice(-round.length);
    // Without ids, only the very next call can be trusted to continue this one.
    pairResults(round, identified.length === round.length || tries > 1 ? identified : resultsIn(since));
  }
}

/** Pairs by id if every result has one of the calls', and otherwise by name and order: some producers' ids mispair. */
function pairResults(round: ToolRun[], results: FunctionResponse[]): void {
  const ids = new Set(round.map(({ call }) => call.id));
  const byId = results.every(({ id }) => id && ids.has(id));
  const byName = results.every(({ name }) => name);
  const keyOf = ({ id, name }: FunctionCall | FunctionResponse): string | undefined => (byId ? id : byName ? name : '');
  const waiting = new Map<string | undefined, FunctionResponse[]>();
  for (const result of results.toReversed()) {
    const queue = waiting.get(keyOf(result));
    if (queue) queue.push(result);
    else waiting.set(keyOf(result), [result]);
  }
  for (const run of round) {
    const result = waiting.get(keyOf(run.call))?.pop();
    if (result) run.result ??= responseTo(run.call, result.response, result.error);
  }
}

/**
 * Runs that only a later request shows, because the reply that asked for them was not recorded or belongs to another
 * trace, as when the client runs the tools.
 */
function replayedOnly(mainCalls: Call[], known: ToolRun[]): ToolRun[] {
  const last = mainCalls.at(-1);
  if (!last) return [];
  const later = splitConversation(last.request?.messages ?? []).later;
  const counts = new Map<string, number>();
  for (const { call } of known) counts.set(call.name, (counts.get(call.name) ?? 0) + 1);
  const knownIds = new Set(known.map(({ call }) => call.id));
  const all: ToolRun[] = [];
  const step = (mainCalls[0] as Call).step;
  for (const { parts } of later) {
    for (const part of parts) {
      if ('function_call' in part)
        all.push({ call: part.function_call, result: undefined, askedBy: undefined, ran: undefined, step });
    }
  }
  const take = ({ call }: ToolRun): boolean => {
    const count = counts.get(call.name) ?? 0;
    counts.set(call.name, count - 1);
    return count > 0;
  };
  const unidentified = all.filter((run) => !(run.call.id && knownIds.has(run.call.id) && take(run)));
  const missing = unidentified
    .reverse()
    .filter((run) => !take(run))
    .reverse();
  if (missing.length > 0) pairResults(all, resultsIn(later));
  return missing;
}
