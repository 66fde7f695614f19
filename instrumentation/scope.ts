import { type Attributes, type Context, context, createContextKey, trace } from '@opentelemetry/api';
import { TRACEGRADE_ATTRIBUTES } from '../model/attributes.ts';
import { environmentAllowsContent } from './environment.ts';
import { offerContextManager } from './globals.ts';
import { serialize } from './serialize.ts';
import { state } from './state.ts';

export type Scope = {
  /** Names a batch of runs, to find them again. */
  label?: string;
  /** Marks the traces as an evaluation run's, which keeps them out of production statistics. */
  evaluation?: boolean;
  sessionId?: string;
  userId?: string;
  /** The right answer, for metrics that compare with one. */
  reference?: unknown;
  /** To filter and group by, such as `{ tenant: 'acme' }`. */
  metadata?: Record<string, string | number | boolean | undefined>;
};

const SCOPE = createContextKey('tracegrade.scope');

/**
 * Runs `work`, and puts the scope on every span that starts inside it. An inner scope adds to an outer one.
 *
 *     await withScope({ sessionId, userId, metadata: { tenant } }, () => answer(question));
 */
export function withScope<Result>(scope: Scope, work: () => Result): Result {
  offerContextManager();
  const active = context.active();
  const attributes = { ...scopeAttributes(active) };
  const set = (key: string, value: string | number | boolean | undefined): void => {
    if (value !== undefined && value !== null) attributes[key] = typeof value === 'object' ? serialize(value) : value;
  };
  set(TRACEGRADE_ATTRIBUTES.label, scope.label);
  if (scope.evaluation) attributes[TRACEGRADE_ATTRIBUTES.evaluation] = true;
  set('gen_ai.conversation.id', scope.sessionId);
  set('session.id', scope.sessionId);
  set('user.id', scope.userId);
  if (capturesContent()) set(TRACEGRADE_ATTRIBUTES.reference, serialize(scope.reference));
  for (const [key, value] of Object.entries(scope.metadata ?? {}))
    set(TRACEGRADE_ATTRIBUTES.metadataPrefix + key, value);
  return context.with(active.setValue(SCOPE, attributes), work);
}

export function scopeAttributes(within: Context): Attributes | undefined {
  return within.getValue(SCOPE) as Attributes | undefined;
}

/** The id of the trace that this code runs in, to log or to send feedback about later. */
export function currentTraceId(): string | undefined {
  const ids = trace.getActiveSpan()?.spanContext();
  return ids && trace.isSpanContextValid(ids) ? ids.traceId : undefined;
}

export function capturesContent(): boolean {
  state.captureContent ??= environmentAllowsContent();
  return state.captureContent;
}
