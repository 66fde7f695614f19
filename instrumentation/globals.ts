import {
  context,
  createContextKey,
  ProxyTracerProvider,
  propagation,
  ROOT_CONTEXT,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { CompositePropagator, W3CBaggagePropagator, W3CTraceContextPropagator } from '@opentelemetry/core';
import { state } from './state.ts';

/**
 * OpenTelemetry lets the first registration win and silently ignores the rest, which would switch off an app's own
 * tracing if it started after ours. So we register as a stand-in, and step aside when the app registers.
 */
function standIn<Name extends string, Part>(
  api: Record<NoInfer<Name>, (part: Part) => boolean> & { disable(): void },
  register: Name,
  part: Part,
  onReplaced?: () => void,
): boolean {
  if (!api[register](part)) return false;
  Object.defineProperty(api, register, {
    configurable: true,
    writable: true,
    value: (own: Part): boolean => {
      Reflect.deleteProperty(api, register);
      api.disable();
      onReplaced?.();
      return api[register](own);
    },
  });
  return true;
}

function firstOffer(part: string): boolean {
  return !state.offered.has(part) && Boolean(state.offered.add(part));
}

/** Without a context manager nothing nests, and scopes and run contexts reach nothing. */
export function offerContextManager(): void {
  if (!firstOffer('context')) return;
  const probe = ROOT_CONTEXT.setValue(createContextKey('tracegrade.probe'), true);
  if (context.with(probe, () => context.active()) === probe) return;
  standIn(context, 'setGlobalContextManager', new AsyncLocalStorageContextManager().enable());
}

export function offerPropagator(): void {
  if (!firstOffer('propagator') || propagation.fields().length > 0) return;
  const propagators = [new W3CTraceContextPropagator(), new W3CBaggagePropagator()];
  standIn(propagation, 'setGlobalPropagator', new CompositePropagator({ propagators }));
}

/** Makes `state.provider` the global provider. False if the app has its own. */
export function offerProvider(): boolean {
  if (firstOffer('provider') && standIn(trace, 'setGlobalTracerProvider', { getTracer }, stepAside)) {
    state.standingIn = true;
  }
  return state.standingIn;
}

function stepAside(): void {
  state.standingIn = false;
  state.provider = undefined;
}

/** Libraries keep their tracers, so each one looks up the provider of the moment. */
function getTracer(...scope: Parameters<typeof trace.getTracer>): Tracer {
  const current = (): Tracer => {
    const provider = state.provider ?? (state.standingIn ? NO_PROVIDER : trace);
    return provider.getTracer(...scope);
  };
  return {
    startSpan: (...args) => current().startSpan(...args),
    startActiveSpan: (...args: unknown[]) => {
      const tracer = current();
      return Reflect.apply(tracer.startActiveSpan, tracer, args);
    },
  };
}

const NO_PROVIDER = new ProxyTracerProvider();
