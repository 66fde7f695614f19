import type { Kind } from '../dialects/dialect.ts';
import type { Call } from './call.ts';
import { distinctCalls } from './distinct-calls.ts';
import type { Step } from './step.ts';

/** Who did what in a trace, worked out from its structure before any content is interpreted. */
export type Outline = {
  steps: Step[];
  modelCalls: Call[];
  /** The model calls that could have spoken to the user: those not made by a tool, a retriever or a guardrail. */
  mainCalls: Call[];
  toolCalls: Call[];
  embeddingCalls: Call[];
  /** The outermost step that a dialect knows, if there is just one and it stands for the whole run. */
  subject: Step | undefined;
  /** Whether a top span has arrived. */
  complete: boolean;
  /** Whether it is the app's own LLM work. */
  llm: boolean;
};

/** How many nearby steps or calls a rule examines, so that the work stays linear in the size of the trace. */
export const REACH = 64;

const HOSTS = new Set<Kind>(['tool', 'retriever', 'reranker', 'guardrail', 'evaluator']);
const LLM_WORK = new Set<Kind>(['model', 'agent', 'flow', 'retriever']);

export function isTop(step: Step): boolean {
  return !step.parent && (step.span.parentSpanId === null || step.span.remoteParent || step.read('isRoot') === true);
}

/** Also settles the kinds that depend on a step's place: an outermost step around model calls is a flow. */
export function outline(steps: Step[]): Outline {
  const modelCalls = distinctCalls(steps, 'model');
  const toolCalls = distinctCalls(steps, 'tool');
  const embeddingCalls = distinctCalls(steps, 'embedding');
  const complete = steps.some(isTop);

  const outermost: Step[] = [];
  for (const step of steps) if (step.kind !== 'other' && !outermost.at(-1)?.contains(step)) outermost.push(step);
  const only = outermost.length === 1 ? outermost[0] : undefined;
  const standsForRun = only && (isTop(only) || (only.kind === 'tool' ? complete : !HOSTS.has(only.kind)));
  const subject = standsForRun ? only : undefined;
  const judging = outermost.length > 0 && outermost.every((step) => step.kind === 'evaluator');
  const llm = !judging && steps.some((step) => LLM_WORK.has(step.kind));
  for (const step of outermost) {
    if (step.kind === 'step' && (isTop(step) || hasModelCall(steps, step))) step.kind = 'flow';
  }

  const hosts: (Step | undefined)[] = [];
  const owners: (Step | undefined)[] = [];
  for (const { parent } of steps) {
    hosts.push(parent && (HOSTS.has(parent.kind) && parent !== subject ? parent : hosts[parent.position]));
    const owner = parent && owners[parent.position];
    owners.push(parent && (parent.kind === 'agent' || (parent.kind === 'flow' && !owner)) ? parent : owner);
  }
  for (const call of [...modelCalls, ...toolCalls]) {
    const { position } = call.steps[0] as Step;
    call.host = hosts[position];
    call.owner = owners[position];
  }
  const mainCalls = modelCalls.filter((call) => !call.host);
  return { steps, modelCalls, mainCalls, toolCalls, embeddingCalls, subject, complete, llm };
}

function hasModelCall(steps: Step[], step: Step): boolean {
  return steps.slice(step.position, step.lastPosition + 1).some(({ kind }) => kind === 'model');
}

/** The steps around a call that have an argument and a result of their own, outermost first. */
export function framesAround(call: Call): Step[] {
  const frames: Step[] = [];
  for (let step = call.steps[0]?.parent; step; step = step.parent) {
    if (step.kind !== 'other' && step.kind !== 'model') frames.push(step);
  }
  return frames.reverse();
}

/** The steps around every main call, outermost first. They speak for the run as a whole. */
export function runFrames({ mainCalls, subject }: Outline): Step[] {
  const [first] = mainCalls;
  if (!first) return subject && subject.kind !== 'embedding' ? [subject] : [];
  let [low, high] = [first.step, first.step];
  for (const { step } of mainCalls) {
    if (step.position < low.position) low = step;
    if (step.position > high.position) high = step;
  }
  return framesAround(first).filter((frame) => frame.contains(low) && frame.contains(high));
}
