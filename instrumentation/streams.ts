import { Readable } from 'node:stream';
import { context } from '@opentelemetry/api';
import type { Call } from './call.ts';
import { state } from './state.ts';

type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;

const collected = new FinalizationRegistry<WeakRef<Call>>((call) => call.deref()?.abandon('earlier'));

/** Keeps the span open for whoever holds `stream`. If nobody finishes it, garbage collection or exit ends the span. */
export function awaitReader(call: Call, stream: object): void {
  if (!call.span.isRecording()) return;
  state.waiting.add(call);
  collected.register(stream, new WeakRef(call));
}

export function abandonUnreadStreams(): void {
  for (const call of state.waiting) call.abandon('earlier');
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
    return Symbol.iterator in value && 'next' in value ? watchIterator(call, value as Iterator<unknown>) : undefined;
  }
  if (value instanceof ReadableStream) return value.locked ? undefined : watchWebStream(call, value);
  if (value instanceof Readable) return watchNodeStream(call, value);
  if ('next' in value) return watchIterator(call, value as AsyncIterator<unknown>);
  return watchIterable(call, value as AsyncIterable<unknown>);
}

function watchIterable(call: Call, iterable: AsyncIterable<unknown>): object {
  const open = iterable[Symbol.asyncIterator];
  return override(iterable, Symbol.asyncIterator, () => {
    const iterator = context.with(call.context, open, iterable);
    // The app may keep only the iterator, and the stream must not count as collected then.
    return Object.defineProperty(watchIterator(call, iterator), Symbol('stream'), { value: iterable });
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
function watchWebStream(call: Call, source: ReadableStream): ReadableStream {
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
            call.addChunk(value);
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

function override<Target extends object>(target: Target, key: PropertyKey, value: unknown): Target {
  return Object.defineProperty(target, key, { value, configurable: true, writable: true });
}
