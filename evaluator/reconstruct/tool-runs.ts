import { isDeepStrictEqual } from 'node:util';
import type { FunctionCall, FunctionResponse } from '../../model/content.ts';
import type { Json } from '../../model/json.ts';
import { splitConversation } from '../messages/conversation.ts';
import { asObject } from '../messages/values.ts';
import type { Call } from './call.ts';
import { addTo } from './groups.ts';
import { type Outline, REACH } from './outline.ts';
import type { Step } from './step.ts';
import { byStart } from './steps.ts';
import { addReplayedResults, addResults, recordedResult, responseTo, resultsIn } from './tool-results.ts';

/** One use of a tool, pieced together from the model's request, the tool's span and the next model call's input. */
export type ToolRun = {
  /** Its `args` are null if the trace does not hold them. */
  call: FunctionCall;
  result: FunctionResponse | undefined;
  /** The model call that asked for it, if its reply was recorded. */
  askedBy: Call | undefined;
  /** The tool's own spans, if it has any. */
  ran: Call | undefined;
  /** The span that places it in time. */
  step: Step;
};

/** The current turn's tool runs, each once, in the order asked for. */
export function toolRunsOf({ modelCalls, mainCalls, toolCalls, subject }: Outline): ToolRun[] {
  const rounds = modelCalls.map((askedBy) => {
    const requests = askedBy.host && askedBy.host.kind !== 'tool' ? [] : askedBy.toolRequests;
    return requests.map((call) => newRun(call, askedBy.step, askedBy));
  });
  const asked = rounds.flat();
  const unasked = attachSpans(
    asked,
    toolCalls.filter(({ steps }) => steps[0] !== subject),
  );
  for (const [at, round] of rounds.entries()) {
    if (round.every(({ result }) => result)) continue;
    addReplayedResults(round, modelCalls[at] as Call, modelCalls.slice(at + 1, at + REACH));
  }
  const replayed = replayedOnly(mainCalls, asked);
  const direct = attachSpans(replayed, unasked)
    .filter((ran) => !isHelper(ran))
    .map(directRun);

  const runs =
    replayed.length + direct.length === 0
      ? asked
      : [...replayed, ...asked, ...direct].sort((a, b) => byStart(a.step, b.step));
  // A span that ended well shows that the tool returned, even if nothing shows what.
  for (const run of runs) if (run.ran) run.result ??= responseTo(run.call, null);
  return runs;
}

function newRun(call: FunctionCall, step: Step, askedBy?: Call): ToolRun {
  return { call, result: undefined, askedBy, ran: undefined, step };
}

/** A run that only its own span shows. */
function directRun(ran: Call): ToolRun {
  const id = ran.first((step) => step.read('callId'));
  const call = { ...(id && { id }), name: ran.step.name, args: ran.first((step) => step.input) ?? null };
  return { ...newRun(call, ran.step), ran, result: recordedResult(call, ran) };
}

/** A tool that another tool's code calls, with no agent between them, is part of how that one works. */
function isHelper({ host, owner }: Call): boolean {
  return host !== undefined && !(owner && host.contains(owner));
}

/** Gives each run the span that carried it out, and returns the spans that no run explains. */
function attachSpans(runs: ToolRun[], spans: Call[]): Call[] {
  if (runs.length === 0) return spans;
  const open = new Map<string, ToolRun[]>();
  const unexplained: Call[] = [];
  let next = 0;
  for (const ran of spans) {
    for (
      let run = runs[next];
      run && (!run.askedBy || run.step.span.startNs <= ran.step.span.startNs);
      run = runs[++next]
    ) {
      addTo(open, run.call.name, run);
    }
    const named = open.get(ran.step.name);
    // A span may be named after the function behind a tool, and not as the model knows it.
    const run = named
      ? likeliest(named.slice(-REACH), ran)
      : exactly(
          runs.slice(Math.max(next - REACH, 0), next).filter((other) => !other.ran),
          ran,
        );
    if (!run) {
      unexplained.push(ran);
      continue;
    }
    const queue = open.get(run.call.name) ?? [];
    queue.splice(queue.lastIndexOf(run), 1);
    run.ran = ran;
    run.result = recordedResult(run.call, ran) ?? run.result;
    if (!run.askedBy) run.step = ran.step;
  }
  return unexplained;
}

/** The run with the span's call id, or else with its arguments. */
function exactly(runs: ToolRun[], ran: Call): ToolRun | undefined {
  const id = ran.first((step) => step.read('callId'));
  const input = ran.first((step) => step.input);
  const hasArguments = Object.keys(asObject(input)).length > 0;
  return (
    runs.find(({ call }) => id && call.id === id) ??
    runs.find(({ call }) => hasArguments && isDeepStrictEqual(call.args, input))
  );
}

/** Of the open requests for one tool, the one that matches exactly, or else the earliest of the latest round. */
function likeliest(open: ToolRun[], ran: Call): ToolRun | undefined {
  if (open.length < 2) return open[0];
  const latest = open.filter(({ askedBy }) => askedBy === open.at(-1)?.askedBy);
  const exact = exactly([...latest, ...open], ran);
  if (exact) return exact;
  // LangChain's instrumentations reduce an object with one field to its value, and Python's write it as a literal.
  const input = JSON.stringify(ran.first((step) => step.input) ?? null);
  const isIn = (value: Json): boolean => typeof value === 'object' || input.includes(String(value));
  return latest.find(({ call }) => Object.values(asObject(call.args)).every(isIn)) ?? latest[0];
}

/**
 * Runs that only the last request shows, because the reply that asked for them was not recorded or belongs to another
 * trace, as when the client runs the tools.
 */
function replayedOnly(mainCalls: Call[], known: ToolRun[]): ToolRun[] {
  const request = mainCalls.at(-1)?.request;
  if (!request || request.lost === 'newest') return [];
  const { later } = splitConversation(request.messages);
  const replayed: ToolRun[] = [];
  for (const { parts } of later) {
    for (const part of parts)
      if ('function_call' in part) replayed.push(newRun(part.function_call, (mainCalls[0] as Call).step));
  }
  if (replayed.length === 0) return replayed;

  // Each known run accounts for one replayed call: the one with its id, or else the latest of its name.
  const ids = new Set(known.map(({ call }) => call.id));
  const counts = new Map<string, number>();
  for (const { call } of known) counts.set(call.name, (counts.get(call.name) ?? 0) + 1);
  const isKnown = ({ call }: ToolRun): boolean => {
    const count = counts.get(call.name) ?? 0;
    counts.set(call.name, count - 1);
    return count > 0;
  };
  const unidentified = replayed.filter((run) => !(run.call.id && ids.has(run.call.id) && isKnown(run)));
  const missing = unidentified
    .reverse()
    .filter((run) => !isKnown(run))
    .reverse();
  if (missing.length > 0) addResults(replayed, resultsIn(later));
  return missing;
}
