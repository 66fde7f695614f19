import { Readable } from 'node:stream';
import { context, SpanKind } from '@opentelemetry/api';
import type { Call } from './call.ts';
import { state } from './state.ts';

type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;

const collected = new FinalizationRegistry<WeakRef<Call>>((call) => call.deref()?.abandon('earlier'));

/** Keeps the span open for whoever holds `stream`. If nobody finishes it, garbage collection or exit ends the span. */
export function awaitReader(call: Call, stream: object): void {
  if (!call.span.isRecording()) return;
  state.running.delete(call);
  state.waiting.add(call);
  collected.register(stream, new WeakRef(call), call);
}

/** The reader has come, so the span must outlive what it was waiting on, such as a promise of a stream. */
export function stopAwaiting(call: Call): void {
  collected.unregister(call);
}

/**
 * If `value` is a stream, gives the stream to hand to the app, and ends the call when it ends. Nothing is read ahead
 * of the app. Objects are watched in place, so that they keep their class and their other methods.
 */
export function watchStream(call: Call, value: unknown): object | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  try {
    const stream = watch(call, value);
    if (stream) awaitReader(call, stream);
    return stream;
  } catch {
    // It is frozen, or a proxy that refuses to be looked at.
    return undefined;
  }
}

function watch(call: Call, value: object): object | undefined {
  if (!(Symbol.asyncIterator in value)) {
    if ('teeStream' in value) return watchTextResult(call, value as { teeStream(): ReadableStream });
    return Symbol.iterator in value && 'next' in value ? watchIterator(call, value as Iterator<unknown>) : undefined;
  }
  if (value instanceof ReadableStream) return value.locked ? undefined : watchWebStream(call, value);
  if (value instanceof Readable) return watchNodeStream(call, value);
  if ('next' in value) return watchIterator(call, value as AsyncIterator<unknown>);
  if ('_emit' in value) return watchHelperStream(call, value as HelperStream);
  return watchIterable(call, value as AsyncIterable<unknown>);
}

function watchIterable(call: Call, iterable: AsyncIterable<unknown>): object {
  // The streams of OpenAI and Anthropic open through `iterator`, which their `tee` calls directly.
  const key = 'tee' in iterable && 'iterator' in iterable ? 'iterator' : Symbol.asyncIterator;
  const open: () => AsyncIterator<unknown> = Reflect.get(iterable, key);
  return override(iterable, key, () => {
    const iterator = context.with(call.context, open, iterable);
    return holding(watchIterator(call, iterator), iterable);
  });
}

function watchIterator(call: Call, iterator: AnyIterator): object {
  for (const method of ['next', 'return', 'throw'] as const) {
    const original = iterator[method] as ((value?: unknown) => unknown) | undefined;
    if (!original && method !== 'return') continue;
    const onStep = (step: IteratorResult<unknown>): IteratorResult<unknown> => {
      if (!step.done) call.addChunk(step.value);
      else if (method === 'return') call.abandon('now');
      else call.succeed(step.value);
      return step;
    };
    const onError = (error: unknown): never => {
      call.fail(error);
      throw error;
    };
    override(iterator, method, (value?: unknown) => {
      try {
        // A generator's body runs in the context of whoever resumes it, so each step enters the span again.
        const step = original ? context.with(call.context, original, iterator, value) : { done: true, value };
        return step instanceof Promise ? step.then(onStep, onError) : onStep(step as IteratorResult<unknown>);
      } catch (error) {
        return onError(error);
      }
    });
  }
  return iterator;
}

/** A web stream cannot be watched in place, because piping bypasses its methods. */
function watchWebStream(
  call: Call,
  source: ReadableStream,
  onChunk = (chunk: unknown) => call.addChunk(chunk),
): ReadableStream {
  const reader = source.getReader();
  let cancelled = false;
  return new ReadableStream(
    {
      async pull(controller): Promise<void> {
        try {
          const { done, value } = await context.with(call.context, () => reader.read());
          if (cancelled) return;
          if (done) {
            call.succeed();
            controller.close();
          } else {
            onChunk(value);
            controller.enqueue(value);
          }
        } catch (error) {
          call.fail(error);
          throw error;
        }
      },
      cancel(reason): Promise<void> {
        cancelled = true;
        call.abandon('now');
        return context.with(call.context, () => reader.cancel(reason));
      },
    },
    { highWaterMark: 0 },
  );
}

/** Listeners would start the flow of data and swallow errors, so this watches what the stream emits. */
function watchNodeStream(call: Call, stream: Readable): object {
  const { emit, _read } = stream;
  override(stream, '_read', (size: number) => context.with(call.context, _read, stream, size));
  return override(stream, 'emit', (event: string, ...args: unknown[]) => {
    if (event === 'data') call.addChunk(args[0]);
    else if (event === 'end') call.succeed();
    else if (event === 'error' && (args[0] as Error | undefined)?.name !== 'AbortError') call.fail(args[0]);
    else if (event === 'error' || event === 'close') call.abandon('now');
    return Reflect.apply(emit, stream, [event, ...args]);
  });
}

type HelperStream = { _emit(event: string, ...args: unknown[]): void };

/** The `.stream()` helpers of OpenAI and Anthropic are mostly read through events, or `finalMessage()`. */
function watchHelperStream(call: Call, stream: HelperStream): object {
  const { _emit } = stream;
  return override(stream, '_emit', (event: string, ...args: unknown[]) => {
    if (event === 'chunk' || event === 'event' || event === 'streamEvent') call.addChunk(args[0]);
    else if (event === 'error') call.fail(args[0]);
    else if (event === 'abort') call.abandon('now');
    else if (event === 'end') call.succeed();
    _emit.call(stream, event, ...args);
  });
}

/**
 * The AI SDK's `streamText` result splits off a branch of its stream for each way of reading it, and we follow the
 * first. Its public streams hide usage and errors, so this watches the method beneath them.
 */
function watchTextResult(call: Call, result: { teeStream(): ReadableStream }): object {
  const { teeStream } = result;
  const onChunk = (chunk: unknown): void => {
    const { part } = chunk as { part: { type: string; text?: string; error?: unknown } };
    const forModel = part.type === 'tool-call' || part.type === 'finish';
    if (part.type === 'error') call.fail(part.error);
    else if (part.type === 'text-delta') call.addChunk(part.text);
    else if (forModel && call.recipe.spanKind === SpanKind.CLIENT) call.addChunk(part);
  };
  let watched = false;
  return override(result, 'teeStream', () => {
    const branch = teeStream.call(result);
    if (watched) return branch;
    watched = true;
    return holding(watchWebStream(call, branch, onChunk), result);
  });
}

/** The app may keep only the reader, and the stream must not count as collected then. */
function holding<Reader extends object>(reader: Reader, stream: object): Reader {
  return override(reader, Symbol('stream'), stream);
}

function override<Target extends object>(target: Target, key: PropertyKey, value: unknown): Target {
  return Object.defineProperty(target, key, { value, configurable: true, writable: true });
}
