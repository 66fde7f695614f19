import { isDeepStrictEqual } from 'node:util';
import { contentOf, textOf } from '../../model/content.ts';
import type { EvalCase, ToolDeclaration } from '../../model/eval-case.ts';
import type { Reconstruction, SourcedField, Sources, StepKind, TraceFacts } from '../../model/reconstruction.ts';
import { type Trace, toMilliseconds } from '../../model/span.ts';
import { structured } from '../messages/values.ts';
import type { PriceOverrides } from '../prices.ts';
import type { Call } from './call.ts';
import { contextOf, lacksText, retrievalOf, searchesOf } from './context.ts';
import { eventsOf } from './events.ts';
import { failureOf } from './failure.ts';
import type { Found } from './found.ts';
import { answerUnrecorded, noticesOf, wroteAnswer } from './gaps.ts';
import { framesAround, type Outline, outline as outlineOf, runFrames } from './outline.ts';
import { questionOf } from './prompt.ts';
import { type Answer, answerOf } from './response.ts';
import { settingOf } from './setting.ts';
import { spendingOf } from './spending.ts';
import type { Step } from './step.ts';
import { byStart, stepsOf } from './steps.ts';
import { tagsOf, tagText } from './tags.ts';
import { type ToolRun, toolRunsOf } from './tool-runs.ts';
import { restoreMedia } from './uploaded-media.ts';

export type ReconstructOptions = {
  prices?: PriceOverrides;
  /** Tools whose results count as retrieved documents. */
  retrieverTools?: string[];
};

/** Works out what was asked, retrieved, done and answered. It is a pure function of the trace, whole or not. */
export function reconstruct(trace: Trace, options: ReconstructOptions = {}): Reconstruction {
  const outline = outlineOf(stepsOf(trace));
  const frames = runFrames(outline);
  const requested = toolRunsOf(outline);
  const searches = searchesOf(outline, requested, options.retrieverTools);
  const answer = answerOf(outline, frames, searches);
  const { call } = answer;
  const runs = requested.filter((run) => !isOutputTool(run, answer));
  const error = failureOf(outline, frames, answer, runs);
  const context = contextOf(searches, outline);
  const setting = settingOf(outline, questionOf(outline, frames, call, searches), call, context?.value ?? []);
  const flow = flowOf(outline, frames, call);
  const { reference, evaluation, ...tags } = tagsOf(outline.steps, (flow?.span ?? trace.logs[0])?.resource);

  const sources: Sources = {};
  const sourced = <T>(field: SourcedField, found: Found<T> | undefined): T | undefined => {
    if (found) sources[field] = { spanIds: found.spanIds, rule: found.rule };
    return found?.value;
  };
  const evalCase: EvalCase = {
    id: trace.traceId,
    prompt: sourced('prompt', setting.prompt) ?? null,
    response: sourced('response', error === undefined ? answer.response : undefined) ?? null,
    context: sourced('context', context) ?? [],
    conversation_history: sourced('conversation_history', setting.history) ?? [],
    intermediate_events: sourced('intermediate_events', eventsOf(outline, runs, call)) ?? [],
    traceIds: [trace.traceId],
  };
  const set = <Field extends keyof EvalCase>(field: Field, value: EvalCase[Field] | undefined): void => {
    if (value !== undefined) evalCase[field] = value;
  };
  set('system_instruction', sourced('system_instruction', setting.system));
  set('reference', sourced('reference', reference && { ...reference, value: contentOf('model', reference.value) }));
  set('tools', sourced('tools', call && toolsOfferedTo(call)));
  set('input', frames[0]?.input);
  set('output', error === undefined ? frames[0]?.output : undefined);
  set('error', error);
  set('retrievals', searches.length > 0 ? searches.map(retrievalOf) : undefined);
  set('finish_reason', finishReasonOf(call, frames));

  restoreMedia(evalCase, trace.logs);

  const unrecorded: EvalCase['unrecorded'] = [];
  if (!evalCase.prompt) unrecorded.push('prompt');
  if (!evalCase.response && error === undefined && answerUnrecorded(outline, call, frames)) unrecorded.push('response');
  if (unrecorded.includes('response') && wroteAnswer(outline, call, frames)) evalCase.answered = true;
  if (!context && searches.some(lacksText)) unrecorded.push('context');
  if (!setting.historyKnown) unrecorded.push('conversation_history');
  set('unrecorded', unrecorded.length > 0 ? unrecorded : undefined);

  const spending = spendingOf(outline, options.prices);
  const { startMs, durationMs } = timesOf(outline.steps, trace);
  const facts: TraceFacts = {
    llm: outline.llm,
    production: outline.llm && !evaluation,
    flow: tagText(flow?.name) ?? '',
    model: tagText(call?.first((step) => step.model) ?? (call ? undefined : spending.models[0])),
    models: spending.models.map((model) => tagText(model) ?? ''),
    tools: [...new Set(runs.map((run) => tagText(run.call.name) ?? ''))],
    usage: spending.usage,
    costUsd: spending.costUsd,
    startMs,
    durationMs,
    error: error !== undefined,
    incomplete: !outline.complete,
    ...tags,
  };
  const kinds = new Map<string, StepKind>();
  for (const { span, kind } of outline.steps) {
    kinds.set(span.spanId, kind === 'reranker' ? 'retriever' : kind === 'evaluator' ? 'guardrail' : kind);
  }
  return { evalCase, facts, sources, notices: noticesOf(outline, evalCase, call, spending), kinds };
}

/** Frameworks get structured output, for the answer or for a later review of it, by offering a tool that never runs. */
function isOutputTool({ askedBy, result, call }: ToolRun, answer: Answer): boolean {
  if (result || !askedBy || askedBy.host || !answer.call || !answer.response) return false;
  if (askedBy !== answer.call) return byStart(askedBy.step, answer.call.step) > 0;
  return isDeepStrictEqual(call.args, structured(textOf(answer.response.value)));
}

/** Some frameworks list the tools once for the agent, and not for each of its calls. */
function toolsOfferedTo(call: Call): Found<ToolDeclaration[]> | undefined {
  const own = call.first((step) => step.tools);
  if (own?.length) return { value: own, spanIds: call.spanIds, rule: "the answering call's input" };
  const { owner } = call;
  const listed = owner?.read('tools');
  return owner && listed?.length
    ? { value: listed, spanIds: [owner.span.spanId], rule: `tools of the ${owner.kind}` }
    : undefined;
}

/** The outermost flow, agent or model call. */
function flowOf({ steps, subject }: Outline, frames: Step[], call: Call | undefined): Step | undefined {
  return frames[0] ?? (call && (framesAround(call)[0] ?? call.steps[0])) ?? subject ?? steps[0];
}

function finishReasonOf(call: Call | undefined, frames: Step[]): EvalCase['finish_reason'] {
  const reason = call?.first((step) => step.finishReason);
  // Clients that parse structured output throw when it was cut off.
  if (reason === 'length' || reason === 'content_filter') return reason;
  if (call?.error !== undefined) return 'error';
  const isAbandoned = (step: Step): boolean => step.read('abandoned') === true;
  if (frames.some(isAbandoned) || (!reason && call?.steps.some(isAbandoned))) return 'abandoned';
  if (!call) return undefined;
  // Gemini reports `STOP` for tool calls too.
  return (reason ?? 'stop') === 'stop' && call.toolRequests.length > 0 && !call.answer ? 'tool_call' : reason;
}

function timesOf(steps: Step[], { logs }: Trace): Pick<TraceFacts, 'startMs' | 'durationMs'> {
  let start = steps[0]?.span.startNs ?? logs[0]?.timeNs ?? 0n;
  let end = start;
  for (const { span } of steps) {
    // A span with no start would date the trace to 1970.
    if (start === 0n || (span.startNs < start && span.startNs > 0n)) start = span.startNs;
    if (span.endNs > end) end = span.endNs;
  }
  return { startMs: toMilliseconds(start), durationMs: end > start && start > 0n ? toMilliseconds(end - start) : 0 };
}
