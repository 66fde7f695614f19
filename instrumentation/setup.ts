import { type Span, type SpanContext, TraceFlags } from '@opentelemetry/api';
import { getBooleanFromEnv, getStringFromEnv } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BasicTracerProvider,
  type ReadableSpan,
  type Sampler,
  type SpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { messageOf } from '../model/text.ts';
import { Delivery } from './delivery.ts';
import { destinationOf } from './environment.ts';
import { offerContextManager, offerPropagator, offerProvider } from './globals.ts';
import { chooseSampler } from './sampler.ts';
import { scopeAttributes } from './scope.ts';
import { state } from './state.ts';
import { warn } from './warn.ts';

export type ExportOptions = {
  /** The server's base URL. Default: `OTEL_EXPORTER_OTLP_ENDPOINT`, or `http://localhost:4318`. */
  endpoint?: string;
  headers?: Record<string, string>;
  /** False keeps prompts, answers, documents, arguments and references out of the wrappers' spans. */
  captureContent?: boolean;
};

export type TracingOptions = ExportOptions & {
  serviceName?: string;
  serviceVersion?: string;
  /** Such as `production`. */
  environment?: string;
  /** The share of traces to keep, from 0 to 1. */
  sampleRatio?: number;
  /** The time in milliseconds since 1970, for simulations and replays. */
  clock?: () => number;
};

/**
 * Starts exporting traces. Options come before the `OTEL_*` variables. If the app has a tracer provider of its own,
 * now or later, it keeps it, and the wrappers' spans go to both. Until `shutdown`, a second call changes nothing,
 * except that it can switch content capture off.
 */
export function setupTracing(options: TracingOptions = {}): void {
  const sampler = chooseSampler(options.sampleRatio);
  if (startDelivery(options)) startRecording(options, sampler);
}

function startRecording(options: TracingOptions, sampler: Sampler): void {
  state.clock = options.clock;
  state.forward = forward;
  offerContextManager();
  offerPropagator();
  if (!offerProvider()) return;
  const named = Object.entries({
    'service.name': options.serviceName,
    'service.version': options.serviceVersion,
    'deployment.environment.name': options.environment,
  }).filter(([, value]) => value);
  const resource = defaultResource()
    .merge(detectResources({ detectors: [envDetector] }))
    .merge(resourceFromAttributes(Object.fromEntries(named)));
  state.provider = new BasicTracerProvider({ resource, sampler, spanProcessors: [processor] });
}

/** For an app's own provider, in place of `setupTracing`: exports all of its spans, with their scopes. */
export function spanProcessor(options: ExportOptions = {}): SpanProcessor {
  startDelivery(options);
  state.forward = undefined;
  return processor;
}

/** Tells `observer` of each span that ends, whether or not spans are exported. Gives a function that stops it. */
export function observeSpans(observer: (span: ReadableSpan) => void): () => void {
  if (!state.delivery && !state.forward) startRecording({}, chooseSampler(undefined));
  state.observers ??= new Set();
  state.observers.add(observer);
  return () => {
    state.observers?.delete(observer);
    if (!state.delivery && state.observers?.size === 0) state.provider = state.forward = undefined;
  };
}

/** Sends what is queued, as a serverless function must before it returns. Never rejects. */
export async function flush(): Promise<void> {
  await state.delivery?.flush();
}

/** Sends what is queued and stops exporting. A process that simply exits need not call it. Never rejects. */
export async function shutdown(): Promise<void> {
  const { delivery } = state;
  await delivery?.close();
  if (state.delivery !== delivery) return;
  state.delivery = state.provider = state.forward = state.clock = state.captureContent = undefined;
}

function startDelivery(options: ExportOptions): boolean {
  if (options.captureContent === false) state.captureContent = false;
  if (state.delivery || getBooleanFromEnv('OTEL_SDK_DISABLED')) return false;
  if (getStringFromEnv('OTEL_TRACES_EXPORTER')?.trim().toLowerCase() === 'none') return false;
  try {
    state.delivery = new Delivery(destinationOf(options));
    return true;
  } catch (error) {
    warn('setup', `traces are not exported: ${messageOf(error)}`);
    return false;
  }
}

const processor: SpanProcessor = {
  onStart(span, parent): void {
    const scope = scopeAttributes(parent);
    if (scope) span.setAttributes(scope);
  },
  onEnd(span): void {
    if (span.spanContext().traceFlags & TraceFlags.SAMPLED) state.delivery?.spans.add(span);
    if (state.observers) for (const observer of state.observers) observer(span);
  },
  forceFlush: flush,
  shutdown,
};

/** The app's other spans are not sent with it, so it hangs from the wrapper around it, or from a remote parent. */
function forward(span: Span, wrapper: SpanContext | undefined): void {
  const { resource, parentSpanContext: parent } = span as Partial<ReadableSpan>;
  if (!resource) {
    const sampled = span.spanContext().traceFlags & TraceFlags.SAMPLED;
    if (sampled) warn('forward', "the app's tracer provider is not the OpenTelemetry SDK's, so only it exports spans");
    return;
  }
  processor.onEnd(
    Object.create(span, {
      parentSpanContext: { value: wrapper ?? (parent && { ...parent, isRemote: true }) },
      instrumentationScope: { value: { name: 'tracegrade' } },
    }),
  );
}
