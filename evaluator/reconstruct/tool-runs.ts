import type { FunctionCall, FunctionResponse } from '../../model/content.ts';
import { splitConversation } from '../messages/conversation.ts';
import type { Call } from './call.ts';
import { OpenRuns } from './open-runs.ts';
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
    rounds,
    toolCalls.filter(({ steps }) => steps[0] !== subject),
  );
  for (const [at, round] of rounds.entries()) {
    if (round.every(({ result }) => result)) continue;
    addReplayedResults(round, modelCalls[at] as Call, modelCalls.slice(at + 1, at + REACH));
  }
  const replayed = replayedOnly(mainCalls, asked);
  const direct = attachSpans([replayed], unasked)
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
function attachSpans(rounds: ToolRun[][], spans: Call[]): Call[] {
  const open = new OpenRuns();
  const isDue = ([run]: ToolRun[], ran: Call): boolean =>
    !run?.askedBy || run.step.span.startNs <= ran.step.span.startNs;
  let next = 0;
  return spans.filter((ran) => {
    for (let round = rounds[next]; round && isDue(round, ran); round = rounds[++next]) open.add(round);
    const run = open.find(ran);
    if (!run) return true;
    // A retry's outcome replaces the failure before it.
    run.result = recordedResult(run.call, ran) ?? (run.ran ? undefined : run.result);
    run.ran = ran;
    if (!run.askedBy) run.step = ran.step;
    return false;
  });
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
