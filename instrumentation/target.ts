import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import { type Call, ON_CALL, type RunContext } from './call.ts';
import { gatherChunks } from './chunks.ts';
import { offerContextManager } from './globals.ts';
import { ALWAYS_SAMPLE } from './sampler.ts';
import { type Scope, withScope } from './scope.ts';

/** What we use of a zod schema, so that any version of zod fits and none is loaded. */
export type Schema<Parsed = unknown, Given = unknown> = {
  _input: Given;
  _output: Parsed;
  safeParse(
    value: unknown,
  ):
    | { success: true; data: unknown }
    | { success: false; error: { issues: readonly { path: readonly PropertyKey[]; message: string }[] } };
};

export type TargetOptions = Scope & { context?: RunContext; onChunk?(chunk: unknown): void };

/** `traceId` is undefined when tracing is off. A streamed output has been read to its end and joined. */
export type TargetRun = { traceId: string | undefined } & (
  | { ok: true; output: unknown }
  | { ok: false; error: unknown }
);

/** A flow or agent, as evaluation sees it. */
export type Target = {
  name: string;
  kind: 'flow' | 'agent';
  input?: Schema;
  output?: Schema;
  /** Runs it in a trace of its own, which our sampler always keeps. Never rejects. */
  run(input: unknown, options?: TargetOptions): Promise<TargetRun>;
};

type Runnable = (input: unknown, context?: RunContext) => unknown;

const TARGET = Symbol.for('tracegrade.target');

/** The description of a wrapped flow or agent. Undefined for any other value. */
export function targetOf(value: unknown): Target | undefined {
  return typeof value === 'function' ? Reflect.get(value, TARGET) : undefined;
}

export function markAsTarget(fn: Runnable, description: Omit<Target, 'run'>): Runnable {
  const target: Target = { ...description, run: (input, options = {}) => runAlone(fn, input, options) };
  return Object.defineProperty(fn, TARGET, { value: target });
}

async function runAlone(fn: Runnable, input: unknown, options: TargetOptions): Promise<TargetRun> {
  offerContextManager();
  let traceId: string | undefined;
  const noteTraceId = ({ span }: Call): void => {
    if (span.isRecording()) traceId ??= span.spanContext().traceId;
  };
  const root = ROOT_CONTEXT.setValue(ALWAYS_SAMPLE, true).setValue(ON_CALL, noteTraceId);
  try {
    const result = await context.with(root, () => withScope(options, () => fn(input, options.context)));
    const output = isStream(result) ? await readAll(result, options) : result;
    return { traceId, ok: true, output };
  } catch (error) {
    return { traceId, ok: false, error };
  }
}

function isStream(value: unknown): value is AsyncIterable<unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return Symbol.asyncIterator in value || (Symbol.iterator in value && 'next' in value);
}

async function readAll(stream: AsyncIterable<unknown>, { onChunk }: TargetOptions): Promise<unknown> {
  const chunks = gatherChunks();
  for await (const chunk of stream) {
    chunks.add(chunk);
    onChunk?.(chunk);
  }
  return chunks.result();
}
