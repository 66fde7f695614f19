import { context } from '@opentelemetry/api';
import { Call, type Recipe, type RunContext } from './call.ts';
import { awaitReader, stopAwaiting, watchStream } from './streams.ts';

export type AnyFunction = (...args: never[]) => unknown;

/** Runs `work` in a new span, which ends when its value, promise or stream does. Gives what `work` gave. */
export function runInSpan(recipe: Recipe, args: unknown[], work: () => unknown, runContext?: RunContext): unknown {
  const call = new Call(recipe, runContext);
  call.begin(args);
  let result: unknown;
  try {
    result = context.with(call.context, work);
  } catch (error) {
    rethrow(call, error);
  }
  return isThenable(result) ? watchPromise(call, result) : settle(call, result);
}

/** A function that behaves like `fn` and records each call. */
export function wrap<Fn extends AnyFunction>(recipe: Recipe, fn: Fn): Fn {
  return disguise(fn, function (this: unknown, ...args: unknown[]): unknown {
    return runInSpan(recipe, args, () => Reflect.apply(fn, this, args));
  }) as unknown as Fn;
}

/** Frameworks read a function's name and length. */
export function disguise<Wrapper extends AnyFunction>(fn: AnyFunction, wrapper: Wrapper): Wrapper {
  if (typeof fn !== 'function') throw new TypeError('tracegrade wrappers take a name and then a function');
  return Object.defineProperties(wrapper, { name: { value: fn.name }, length: { value: fn.length } });
}

function watchPromise(call: Call, promise: PromiseLike<unknown>): unknown {
  const onValue = (value: unknown): unknown => settle(call, value);
  const onError = (error: unknown): never => rethrow(call, error);
  if (Object.getPrototypeOf(promise) === Promise.prototype) return promise.then(onValue, onError);
  if ('asResponse' in promise && 'parse' in promise) return watchApiPromise(call, promise as ApiPromise);

  // Libraries put methods on their promises, so the app must get the same object back.
  const { then } = promise;
  const follow = (): Promise<unknown> =>
    new Promise((resolve, reject) => void context.with(call.context, then, promise, resolve, reject)).then(
      onValue,
      onError,
    );
  const eager = promise instanceof Promise ? follow() : undefined;
  eager?.catch(() => {});
  // Other thenables, such as query builders, start their work when awaited, and must not be started twice.
  const value: typeof then = (...handlers) => {
    if (!eager) stopAwaiting(call);
    return (eager ?? follow()).then(...handlers);
  };
  if (!Reflect.defineProperty(promise, 'then', { value, configurable: true, writable: true })) call.succeed();
  else if (!eager) awaitReader(call, promise);
  return promise;
}

type ApiPromise = PromiseLike<unknown> & Record<'parse' | 'asResponse', () => Promise<unknown>>;

/** OpenAI's and Anthropic's promises read the body only when awaited, since `asResponse` leaves it to the app. */
function watchApiPromise(call: Call, promise: ApiPromise): ApiPromise {
  const { parse, asResponse } = promise;
  const onError = (error: unknown): never => rethrow(call, error);
  let parsed: Promise<unknown> | undefined;
  awaitReader(call, promise);
  return Object.assign(promise, {
    parse(): Promise<unknown> {
      if (!parsed) stopAwaiting(call);
      parsed ??= parse.call(promise).then((value) => settle(call, value), onError);
      return parsed;
    },
    async asResponse(): Promise<unknown> {
      if (!parsed) stopAwaiting(call);
      const response = await asResponse.call(promise).catch(onError);
      if (!parsed) call.succeed();
      return response;
    },
  });
}

function settle(call: Call, result: unknown): unknown {
  const stream = watchStream(call, result);
  if (stream) return stream;
  try {
    call.recipe.checkResult?.(result);
  } catch (error) {
    rethrow(call, error);
  }
  call.succeed(result);
  return result;
}

function rethrow(call: Call, error: unknown): never {
  call.fail(error);
  throw error;
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  try {
    return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
  } catch {
    return false;
  }
}
