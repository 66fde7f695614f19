import type { Json, JsonObject } from '../../model/json.ts';
import type { Reconstruction, StepKind } from '../../model/reconstruction.ts';
import { STATUS_CODES, type Trace, toMilliseconds } from '../../model/span.ts';
import type { Step } from '../reconstruct/step.ts';
import { stepsOf } from '../reconstruct/steps.ts';
import { sideOf } from './step-values.ts';

const SUBTYPES: Partial<Record<StepKind, string>> = {
  flow: 'flow',
  agent: 'agent',
  model: 'model',
  embedding: 'embedder',
  retriever: 'retriever',
  tool: 'tool',
};

/** A trace as Genkit's `TraceData`. Spans that Genkit did not record get the attributes that it would have set. */
export function genkitTraceData(trace: Trace, { facts, kinds }: Reconstruction): JsonObject {
  const steps = stepsOf(trace);
  const root = steps.find((step) => step.name === facts.flow && kinds.get(step.span.spanId) !== 'other') ?? steps[0];
  // Genkit lists spans as they arrived, which is as they ended, and so children first.
  const ended = steps.toSorted(
    (a, b) => Number(a.span.endNs - b.span.endNs) || a.lastPosition - b.lastPosition || b.position - a.position,
  );
  const spans = ended.map((step) => [
    step.span.spanId,
    spanData(step, kinds.get(step.span.spanId) ?? 'other', step === root),
  ]);
  return {
    traceId: trace.traceId,
    displayName: facts.flow,
    startTime: facts.startMs,
    endTime: facts.startMs + facts.durationMs,
    spans: Object.fromEntries(spans),
  };
}

function spanData(step: Step, kind: StepKind, isRoot: boolean): JsonObject {
  const { span } = step;
  const foreign = kind !== 'other' && !span.attributes.has('genkit:type') && !span.attributes.has('genkit:name');
  return {
    spanId: span.spanId,
    traceId: span.traceId,
    // Functions find the flow as the span with no parent, even where a server's span is above it.
    ...(!isRoot && span.parentSpanId !== null && { parentSpanId: span.parentSpanId }),
    displayName: foreign ? step.name : span.name,
    startTime: toMilliseconds(span.startNs),
    endTime: toMilliseconds(span.endNs),
    attributes: { ...Object.fromEntries(span.attributes), ...(foreign && genkitAttributes(step, kind, isRoot)) },
    spanKind: span.kind === 'unspecified' ? 'INTERNAL' : span.kind.toUpperCase(),
    instrumentationLibrary: span.scope,
    links: span.links.map(({ attributes, ...context }) => ({ context, attributes: Object.fromEntries(attributes) })),
    status: { code: STATUS_CODES.indexOf(span.status), ...(span.statusMessage && { message: span.statusMessage }) },
    timeEvents: {
      timeEvent: span.events.map(({ name, timeNs, attributes }) => ({
        time: toMilliseconds(timeNs),
        annotation: { description: name, attributes: Object.fromEntries(attributes) },
      })),
    },
  };
}

function genkitAttributes(step: Step, kind: StepKind, isRoot: boolean): JsonObject {
  const subtype = SUBTYPES[kind];
  const input = sideOf(step, 'input');
  const output = genkitOutput(step, kind);
  return {
    'genkit:type': subtype ? 'action' : 'flowStep',
    'genkit:name': step.name,
    'genkit:state': step.error === undefined ? 'success' : 'error',
    ...(subtype && { 'genkit:metadata:subtype': subtype, 'genkit:key': `/${subtype}/${step.name}` }),
    ...(isRoot && { 'genkit:isRoot': true }),
    ...(input !== undefined && { 'genkit:input': JSON.stringify(input) }),
    ...(output !== undefined && { 'genkit:output': JSON.stringify(output) }),
  };
}

/** A retriever's and a model's output have shapes of Genkit's own. A plain step's is the app's value. */
function genkitOutput(step: Step, kind: StepKind): Json | undefined {
  const documents = step.kind === 'retriever' ? step.documents : undefined;
  if (documents) {
    return {
      documents: documents.map(({ text, metadata }) => ({ content: [{ text }], ...(metadata && { metadata }) })),
    };
  }
  const parts = kind === 'model' ? step.reply?.content.parts : undefined;
  if (!parts) return sideOf(step, 'output');
  const content = parts.flatMap((part): Json[] => {
    if ('function_call' in part)
      return [{ toolRequest: { name: part.function_call.name, input: part.function_call.args } }];
    if ('text' in part) return [part.thought ? { reasoning: part.text } : { text: part.text }];
    return 'data' in part ? [part] : [];
  });
  return { message: { role: 'model', content } };
}
