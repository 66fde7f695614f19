import {
  type Attributes,
  type Context,
  context,
  createContextKey,
  type Span,
  type SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { TRACEGRADE_ATTRIBUTES } from '../model/attributes.ts';
import { cutText, messageOf } from '../model/text.ts';
import { offerContextManager } from './globals.ts';
import { capturesContent, scopeAttributes } from './scope.ts';
import { serialize } from './serialize.ts';
import { state } from './state.ts';
import { warn } from './warn.ts';

/** What a flow or agent knows of its caller. It is never recorded. */
export type RunContext = { auth?: unknown; state?: Record<string, unknown>; [key: string]: unknown };

/** How one kind of wrapper describes its calls. Its functions may throw: that only costs the span some attributes. */
export type Recipe = {
  spanName: string;
  spanKind?: SpanKind;
  attributes: Attributes;
  recordArguments(call: Call, args: unknown[]): void;
  recordResult(call: Call, result: unknown): void;
  /** Starts gathering a streamed result. */
  gather(): Gatherer;
  /** Throws to fail the call. Streams are not checked. */
  checkResult?(result: unknown): void;
};

export type Gatherer = { add(chunk: unknown): void; result(): unknown };

/** Holds a function that is told of each outermost call. */
export const ON_CALL = createContextKey('tracegrade.onCall');
const CALL = createContextKey('tracegrade.call');
const MAX_ERROR_LENGTH = 16_000;
// A promise may never settle, so the calls that are remembered for exit are bounded.
const MAX_RUNNING = 1000;
const NOTHING: readonly unknown[] = [];

/** One call of a wrapped function, and its span. None of the recording here throws. */
export class Call {
  readonly span: Span;
  /** The context in which the function and its stream run. */
  readonly context: Context;
  readonly recipe: Recipe;
  readonly runContext: RunContext | undefined;
  readonly hidden: readonly unknown[];
  readonly clockOffset: number;
  readonly #parent: Span | undefined;
  #gatherer: Gatherer | undefined;
  #lastActive: number;
  #ended = false;

  constructor(recipe: Recipe, runContext?: RunContext) {
    offerContextManager();
    const active = context.active();
    const outer = active.getValue(CALL) as Call | undefined;
    this.recipe = recipe;
    this.#parent = outer?.span;
    this.runContext = runContext ?? outer?.runContext;
    this.hidden = outer?.hidden ?? NOTHING;
    if (runContext && runContext !== outer?.runContext) this.hidden = [...this.hidden, ...secretsOf(runContext)];
    // The SDK starts spans on whole milliseconds, which would shuffle quick steps. A trace shares one finer clock.
    this.clockOffset = outer?.clockOffset ?? Date.now() - performance.now();
    this.#lastActive = this.#now();
    const options = { kind: recipe.spanKind, attributes: recipe.attributes, startTime: this.#lastActive };
    this.span = (state.provider ?? trace).getTracer('tracegrade').startSpan(recipe.spanName, options, active);
    const scope = state.provider ? undefined : scopeAttributes(active);
    if (scope) this.span.setAttributes(scope);
    this.context = trace.setSpan(active, this.span).setValue(CALL, this);
    if (state.running.size < MAX_RUNNING && this.span.isRecording()) state.running.add(this);
    if (!outer) (active.getValue(ON_CALL) as ((call: Call) => void) | undefined)?.(this);
  }

  /** Records content as JSON, unless content capture is off. */
  setJson(key: string, value: unknown): void {
    if (capturesContent()) this.set(key, serialize(value, this.hidden));
  }

  set(key: string, value: Attributes[string]): void {
    if (value !== undefined) this.span.setAttribute(key, value);
  }

  begin(args: unknown[]): void {
    this.#record(() => this.recipe.recordArguments(this, args));
  }

  addChunk(chunk: unknown): void {
    this.#record(() => {
      this.#lastActive = this.#now();
      this.#gatherer ??= this.recipe.gather();
      this.#gatherer.add(chunk);
    });
  }

  /** Without a result, the chunks so far are the result. */
  succeed(result?: unknown): void {
    this.#end(this.#now(), () => this.recipe.recordResult(this, this.#gatherer ? this.#gatherer.result() : result));
  }

  fail(error: unknown): void {
    this.#record(() => {
      this.span.setStatus({ code: SpanStatusCode.ERROR });
      const { name = '_OTHER', stack = '' } = error instanceof Error ? error : {};
      const message = cutText(describe(error, this.hidden), MAX_ERROR_LENGTH);
      this.span.setStatus({ code: SpanStatusCode.ERROR, message });
      this.set('error.type', name);
      this.span.recordException({ name, message, stack: cutText(stack, MAX_ERROR_LENGTH) }, this.#now());
    });
    this.#end(this.#now(), () => this.#recordChunks());
  }

  /** The app stopped reading. If we only learn that later, the span ends when it was last read. */
  abandon(when: 'now' | 'earlier'): void {
    this.#record(() => this.set(TRACEGRADE_ATTRIBUTES.abandoned, true));
    this.#end(when === 'now' ? this.#now() : this.#lastActive, () => this.#recordChunks());
  }

  #recordChunks(): void {
    if (this.#gatherer) this.recipe.recordResult(this, this.#gatherer.result());
  }

  #end(time: number, recordResult: () => void): void {
    if (this.#ended) return;
    this.#record(recordResult);
    this.#ended = true;
    this.#gatherer = undefined;
    if (!state.running.delete(this)) state.waiting.delete(this);
    this.span.end(time);
    if (!state.provider) state.forward?.(this.span, this.#parent?.spanContext());
  }

  #record(write: () => void): void {
    if (this.#ended || !this.span.isRecording()) return;
    try {
      write();
    } catch (error) {
      const { spanName } = this.recipe;
      warn('record', `could not record all of "${spanName}": ${error instanceof Error ? error.message : 'it threw'}`);
    }
  }

  #now(): number {
    return state.clock ? state.clock() : this.clockOffset + performance.now();
  }
}

/** Ends the calls that an exiting process will never finish, so that their traces keep their roots. */
export function abandonOpenCalls(): void {
  for (const call of state.waiting) call.abandon('earlier');
  for (const call of [...state.running].reverse()) call.abandon('now');
}

/** The run context of the flow or agent that this code runs in, or an empty one. */
export function runContext(): RunContext {
  return (context.active().getValue(CALL) as Call | undefined)?.runContext ?? {};
}

/** The values that stay out of the trace even when the app hands them on to a step or a tool. */
function secretsOf(given: RunContext): unknown[] {
  if (typeof given !== 'object') return [];
  return [given, given.auth, given.state].filter(
    (part) => part && (typeof part === 'object' || typeof part === 'string'),
  );
}

function describe(error: unknown, hidden: readonly unknown[]): string {
  return error instanceof Error || typeof error !== 'object' ? messageOf(error) : (serialize(error, hidden) ?? '');
}
