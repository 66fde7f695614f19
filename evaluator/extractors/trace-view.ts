import type { EvalCase } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import type { Reconstruction, StepKind, TraceFacts } from '../../model/reconstruction.ts';
import { type Trace, toMilliseconds } from '../../model/span.ts';
import { type LogView, type SpanView, viewLog, viewSpan } from '../../model/trace-views.ts';
import type { Step } from '../reconstruct/step.ts';
import { stepsOf } from '../reconstruct/steps.ts';
import { readStep, sideOf, stepsNamed } from './step-values.ts';

/** A span, read in the same way whichever framework recorded it. */
export type TraceStep = Pick<SpanView, 'spanId' | 'parentSpanId' | 'startMs'> & {
  /** The name that the app gave it, which may be shorter than the span's. */
  name: string;
  kind: StepKind;
  input: Json | undefined;
  output: Json | undefined;
  /** Why it failed. */
  error: string | undefined;
  attributes: Record<string, Json>;
};

/** What an extractor function is given. */
export type ExtractorTrace = TraceFacts & {
  traceId: string;
  /** The case as it would be without the rules for its fields. */
  evalCase: EvalCase;
  /** Each step comes before those inside it. */
  steps: TraceStep[];
  /** The spans and log records as they were sent. */
  spans: SpanView[];
  logs: LogView[];
  /** The first step of this name. Throws if there is none. */
  step(name: string): TraceStep;
  /** What the rule `{ inputOf: name }` would give. Throws where that would fail. `Value` is not checked. */
  inputOf<Value = Json>(name: string): Value;
  /** What the rule `{ outputOf: name }` would give. Throws where that would fail. `Value` is not checked. */
  outputOf<Value = Json>(name: string): Value;
};

/** Each part is worked out when a function first asks for it. */
export function viewTrace(trace: Trace, { evalCase, facts, kinds }: Reconstruction): ExtractorTrace {
  const kindOf = (spanId: string): StepKind => kinds.get(spanId) ?? 'other';
  const steps = once(() => stepsOf(trace));
  const stepViews = once(() => steps().map((step) => viewStep(step, kindOf(step.span.spanId))));
  const spans = once(() => trace.spans.map((span) => viewSpan(span, kindOf(span.spanId))));
  const logs = once(() => trace.logs.map(viewLog));
  return {
    ...facts,
    traceId: trace.traceId,
    evalCase,
    get steps() {
      return stepViews();
    },
    get spans() {
      return spans();
    },
    get logs() {
      return logs();
    },
    step(name) {
      const step = stepsNamed(steps(), name)[0] as Step;
      return viewStep(step, kindOf(step.span.spanId));
    },
    inputOf: <Value>(step: string) => readStep(steps(), { step, side: 'input' }).value as Value,
    outputOf: <Value>(step: string) => readStep(steps(), { step, side: 'output' }).value as Value,
  };
}

function viewStep(step: Step, kind: StepKind): TraceStep {
  const { spanId, parentSpanId, startNs, attributes } = step.span;
  return {
    spanId,
    parentSpanId,
    startMs: toMilliseconds(startNs),
    name: step.name,
    kind,
    input: sideOf(step, 'input'),
    output: sideOf(step, 'output'),
    error: step.error,
    attributes: Object.fromEntries(attributes),
  };
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
