import type { EvalCase } from '../../model/eval-case.ts';
import type { Notice } from '../../model/reconstruction.ts';
import type { Call } from './call.ts';
import type { Outline } from './outline.ts';
import type { Spending } from './spending.ts';
import type { Step } from './step.ts';
import { byStart } from './steps.ts';

/** Whether a run that shows no answer and no failure may well have given one. */
export function answerUnrecorded({ complete }: Outline, call: Call | undefined, frames: Step[]): boolean {
  if (!call) return frames[0]?.output === undefined;
  if (!call.reply || !call.request) return call.toolRequests.length === 0 || !complete;
  if (call.toolRequests.length > 0) return !complete;
  // A stream that was not collected leaves an empty reply that never finished.
  return call.first((step) => step.finishReason) === undefined && frames[0]?.output !== '';
}

/** Whether a run whose answer is unrecorded is known to have given one. */
export function wroteAnswer({ complete, toolCalls }: Outline, call: Call | undefined, frames: Step[]): boolean {
  if (frames[0]?.read('answered')) return true;
  if (!call) return false;
  if (!complete || call.toolRequests.length > 0 || toolCalls.some(({ step }) => byStart(step, call.step) > 0))
    return false;
  const reason = call.first((step) => step.finishReason);
  if (reason && reason !== 'stop' && reason !== 'length') return false;
  const { usage } = call;
  return usage?.output ? usage.output > (usage.reasoning ?? 0) : reason === 'stop';
}

/** What a reader should know about the gaps in a trace, and how to close them. */
export function noticesOf(
  outline: Outline,
  evalCase: EvalCase,
  call: Call | undefined,
  { uncounted }: Spending,
): Notice[] {
  const notices: Notice[] = [];
  if (!outline.llm) return notices;
  const unrecorded = evalCase.unrecorded ?? [];

  const dropped = outline.steps.reduce(
    (sum, { span, kind }) => sum + (kind === 'other' ? 0 : span.droppedAttributes),
    0,
  );
  if (dropped > 0) {
    const message = `The app's OpenTelemetry SDK dropped ${dropped} attributes at its limit, so messages, documents or token counts may be missing. Raise the limit, as with OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000.`;
    notices.push({ code: 'attributes_dropped', message });
  }
  const abandoned = evalCase.finish_reason === 'abandoned';
  if (abandoned) {
    const message =
      'The app stopped reading the answer, or exited, so the response is only what had been read by then.';
    notices.push({ code: 'abandoned', message });
  }
  const missing = unrecorded.filter((field) => field === 'prompt' || (field === 'response' && !abandoned));
  if (missing.length > 0 && dropped === 0 && evalCase.error === undefined && (outline.complete || !call?.request)) {
    const hint = (call?.step ?? outline.subject)?.dialects.find(({ captureHint }) => captureHint)?.captureHint;
    const message = `The trace does not hold the ${missing.join(' or the ')}. Content capture may be off. ${hint ?? ''}`;
    notices.push({ code: 'content_not_recorded', message: message.trimEnd() });
  }
  if (unrecorded.includes('context')) {
    const message =
      "A retrieval step did not record the text of its documents. Record them as the step's output, or add a `content` field to each item of gen_ai.retrieval.documents.";
    notices.push({ code: 'documents_not_recorded', message });
  }
  if (uncounted > 0) {
    const message = `${uncounted} of ${outline.modelCalls.length} model calls reported no tokens, so the cost is unknown. For streams from OpenAI, set stream_options.include_usage.`;
    notices.push({ code: 'usage_not_recorded', message });
  }
  if (!outline.complete) {
    const message =
      'The top span has not arrived. If the app ends or crashes first, flush its tracer provider before exit.';
    notices.push({ code: 'incomplete', message });
  }
  return notices;
}
