import { isDeepStrictEqual } from 'node:util';
import { textOf } from '../../model/content.ts';
import { Call } from './call.ts';
import { addTo } from './groups.ts';
import type { Step } from './step.ts';
import { byStart } from './steps.ts';

/** How many calls back to look for another instrumentation's record of the same one. */
const LOOK_BACK = 32;

/** The real calls of one kind, each once, in the order that they started. */
export function distinctCalls(steps: Step[], kind: 'model' | 'embedding' | 'tool'): Call[] {
  const recorded = steps.filter((step) => step.kind === kind);
  if (recorded.length < 2) return recorded.map((step) => new Call(step));
  const calls = mergeNested(steps, recorded).sort((a, b) => byStart(a.step, b.step));
  const scope = recorded[0]?.span.scope.name;
  return recorded.every((step) => step.span.scope.name === scope) ? calls : mergeSiblings(calls);
}

/**
 * A span around one call of its own kind is that same call, seen by a framework or a second instrumentation. So is
 * a span around failed attempts and their last retry. A span around several calls only groups them.
 */
function mergeNested(steps: Step[], recorded: Step[]): Call[] {
  const nested = recorded.some((step, at) => recorded[at - 1]?.contains(step));
  if (!nested) return recorded.map((step) => new Call(step));

  const kind = recorded[0]?.kind;
  const around = new Map<Step | undefined, Step | undefined>();
  for (const step of steps) {
    const transparent = step.kind === 'other' || step.kind === 'step';
    around.set(step, step.kind === kind ? step : transparent ? around.get(step.parent) : undefined);
  }
  const calls: Call[] = [];
  const inside = new Map<Step, Call[]>();
  for (const step of recorded.toReversed()) {
    const inner = inside.get(step) ?? [];
    let call = sameCallAmong(inner, step);
    if (call) call.steps.push(step);
    else if (inner.length > 1 && kind !== 'tool') {
      step.kind = 'step';
      call = inner[0] as Call;
    } else {
      call = new Call(step);
      calls.push(call);
    }
    const outer = around.get(step.parent);
    if (!outer || (kind === 'tool' && !isSameTool(outer, step))) continue;
    addTo(inside, outer, call);
    // A group stands for more than one call, so that what is around it is a group too.
    if (step.kind === 'step') addTo(inside, outer, inner[1] as Call);
  }
  for (const call of calls) call.steps.reverse();
  return calls;
}

/** Which of the calls inside a span, the latest first, is the one that it records. Others may come from callbacks. */
function sameCallAmong(inner: Call[], step: Step): Call | undefined {
  const [latest] = inner;
  if (!latest) return undefined;
  const { usage } = step;
  const counted = usage ? inner.filter((call) => call.usage) : [];
  const agrees = (call: Call): boolean => call.usage?.input === usage?.input && call.usage?.output === usage?.output;
  if (inner.every((call) => call === latest || call.error !== undefined)) {
    const [outer, own] =
      counted.includes(latest) && !agrees(latest) ? [textOf(step.reply?.content), latest.answerText] : ['', ''];
    return outer.includes(own) || own.includes(outer) ? latest : undefined;
  }
  // If every inner call has its own reply, nothing is lost by reading the span as a group.
  return counted.length === inner.length ? counted.find((call) => agrees(call) && !call.reply) : undefined;
}

function isSameTool(a: Step, b: Step): boolean {
  const [first, second] = [a.read('callId'), b.read('callId')];
  return first && second ? first === second : a.name === b.name;
}

/** Callback-based instrumentations do not set the active span, so the client's own span ends up beside theirs. */
function mergeSiblings(calls: Call[]): Call[] {
  const distinct: Call[] = [];
  for (const call of calls) {
    const twin = distinct.slice(-LOOK_BACK).find((earlier) => areTwins(earlier, call));
    if (twin) for (const step of call.steps) twin.steps.push(step);
    else distinct.push(call);
  }
  return distinct;
}

function areTwins(earlier: Call, later: Call): boolean {
  const { span } = later.step;
  if (span.startNs >= earlier.step.span.endNs && span.startNs > earlier.step.span.startNs) return false;
  if (earlier.step.contains(later.step)) return false;
  if (earlier.steps.some((step) => step.span.scope.name === span.scope.name)) return false;
  if (later.step.kind === 'tool') return isSameTool(earlier.step, later.step);

  const clues: ((call: Call) => unknown)[] = [
    (call) => call.first((step) => step.read('responseId')),
    (call) => call.usage && `${call.usage.input} ${call.usage.output}`,
    (call) => call.answerText || call.toolRequests[0]?.name,
    (call) => call.request?.messages.at(-1),
  ];
  for (const clue of clues) {
    const [a, b] = [clue(earlier), clue(later)];
    if (a && b) return isDeepStrictEqual(a, b);
  }
  const [a = '', b = ''] = [earlier, later].map((call) => call.first((step) => step.model));
  return a !== '' && b !== '' && (a.includes(b) || b.includes(a));
}
