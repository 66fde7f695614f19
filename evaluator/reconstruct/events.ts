import type { Content, Part } from '../../model/content.ts';
import type { IntermediateEvent } from '../../model/eval-case.ts';
import type { Call } from './call.ts';
import type { Found } from './found.ts';
import type { Outline } from './outline.ts';
import type { Step } from './step.ts';
import { byStart } from './steps.ts';
import type { ToolRun } from './tool-runs.ts';

type Entry = { step: Step; author: Step | undefined; isReply: boolean; said: Part[]; runs: ToolRun[] };

/**
 * What happened between the prompt and the answer: each earlier model reply, followed by the results of the tools
 * that it asked for. Guardrails, and calls made after the answer, are not part of it.
 */
export function eventsOf(
  outline: Outline,
  runs: ToolRun[],
  answering: Call | undefined,
): Found<IntermediateEvent[]> | undefined {
  if (runs.length === 0 && outline.modelCalls.length < 2) return undefined;
  const entries = new Map<Call | ToolRun, Entry>();
  const askers = new Set(runs.map(({ askedBy }) => askedBy));
  let answered = false;
  for (const call of outline.modelCalls) {
    answered ||= call === answering;
    const inTurn = call.host ? call.host.kind === 'tool' : !answered || askers.has(call);
    if (!inTurn) continue;
    const answer = call === answering ? new Set(call.answer?.parts) : undefined;
    const said = call.reply?.parts.filter((part) => ('text' in part || 'data' in part) && !answer?.has(part)) ?? [];
    entries.set(call, { step: call.step, author: call.owner, isReply: true, said, runs: [] });
  }
  for (const run of runs) {
    const entry = run.askedBy && entries.get(run.askedBy);
    if (entry) entry.runs.push(run);
    else
      entries.set(run, {
        step: run.step,
        author: (run.ran ?? answering)?.owner,
        isReply: false,
        said: [],
        runs: [run],
      });
  }

  const value: IntermediateEvent[] = [];
  const spanIds = new Set<string>();
  const add = (step: Step, author: string, content: Content): void => {
    const creation_timestamp = new Date(Number(step.span.endNs / 1_000_000n)).toISOString();
    value.push({ event_id: `${step.span.spanId}-${value.length}`, author, creation_timestamp, content });
    spanIds.add(step.span.spanId);
  };
  for (const entry of [...entries.values()].sort(inOrder)) {
    const author = entry.author?.name ?? 'model';
    const parts = [...entry.said, ...entry.runs.map(({ call }) => ({ function_call: call }))];
    if (parts.length > 0) add(entry.step, author, { role: 'model', parts });
    for (const { result, ran, step } of entry.runs) {
      if (result) add(ran?.step ?? step, author, { role: 'user', parts: [{ function_response: result }] });
    }
  }
  return value.length > 0 ? { value, spanIds: [...spanIds], rule: 'model replies and tool results' } : undefined;
}

/** Runs that a call's request replays came before that call's own reply. */
function inOrder(a: Entry, b: Entry): number {
  return byStart(a.step, b.step) || Number(a.isReply) - Number(b.isReply);
}
