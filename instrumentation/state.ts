import type { Span, SpanContext, TracerProvider } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { Call } from './call.ts';
import type { Delivery } from './delivery.ts';

type State = {
  /** Where spans and feedback go, between `setupTracing` and `shutdown`. */
  delivery?: Delivery;
  /** The provider that we made, until the app registers its own. */
  provider?: TracerProvider;
  /** Exports a wrapper's span from an app's provider that knows nothing of us. */
  forward?: (span: Span, parent: SpanContext | undefined) => void;
  /** Told of each span that ends, as an evaluation in this process is. */
  observers?: Set<(span: ReadableSpan) => void>;
  captureContent?: boolean;
  clock?: () => number;
  /** The global OpenTelemetry parts that we have already offered. */
  offered: Set<string>;
  /** Whether the global provider is ours. */
  standingIn: boolean;
  /** Calls that wait for the app to read a stream, which it may never do. */
  waiting: Set<Call>;
  /** Other calls that have not ended. */
  running: Set<Call>;
};

const KEY = Symbol.for('tracegrade.instrumentation');
const shared = globalThis as { [KEY]?: State };
shared[KEY] ??= { offered: new Set(), standingIn: false, waiting: new Set(), running: new Set() };

/** One for the process, since bundlers and TypeScript loaders can load this module twice. */
export const state: State = shared[KEY];
