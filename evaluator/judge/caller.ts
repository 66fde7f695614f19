import { setMaxListeners } from 'node:events';
import type { ModelFailure } from '../../model/judge.ts';
import type { Usage } from '../../model/reconstruction.ts';
import { messageOf } from '../../model/text.ts';
import { costOf } from '../prices.ts';
import { Limiter, MAX_WAIT_MS, sleep } from './limiter.ts';
import { ModelError } from './model-error.ts';
import type { ModelSettings } from './settings.ts';

/** The most that one attempt can use. The cost is null if the model's price is unknown. */
export type CallBound = { model: string; maxInputTokens: number; maxOutputTokens: number; maxCostUsd: number | null };

export type CallUsage = { input: number; output: number; costUsd: number | null };

/** Run around every attempt that goes to a provider, retries included. A throw ends the call as `stopped`. */
export type CallHooks = {
  beforeCall?(bound: CallBound): void | Promise<void>;
  /**
   * Follows every `beforeCall` that returned, with the same `bound`. An attempt that was turned down used nothing,
   * and one that may have been billed for an unknown amount, as after a time-out, used its whole bound.
   */
  afterCall?(actual: CallUsage, bound: CallBound): void | Promise<void>;
};

export type CallOptions = CallHooks & { signal?: AbortSignal };

type Call<Model, Result> = {
  /** The most tokens that an attempt can use. */
  most: Usage;
  send(model: Model, signal: AbortSignal): PromiseLike<Result>;
  usageOf(result: Result): Usage;
};

type Caller<Model> = <Result>(call: Call<Model, Result>, options: CallOptions) => Promise<Result>;

const RETRYABLE: ModelFailure[] = ['rate_limit', 'timeout', 'unavailable'];
const NOTHING: CallUsage = { input: 0, output: 0, costUsd: 0 };

/** In dollars, by the config's prices or else the listed ones; null if the model has neither. */
export function costAt({ prices, provider, id }: ModelSettings, usage: Usage): number | null {
  return provider === 'local' ? 0 : costOf(id, usage, { prices, provider });
}

/** Calls one model within its limits, with a time-out and retries. A failure is a `ModelError`, unless aborted. */
export function createCaller<Model>(
  settings: ModelSettings,
  load: (settings: ModelSettings) => Promise<Model>,
): Caller<Model> {
  const limiter = new Limiter(settings);
  let loading: Promise<Model> | undefined;

  async function attempt<Result>(
    call: Call<Model, Result>,
    options: CallOptions,
    signal: AbortSignal,
  ): Promise<Result> {
    const { classify, wasTurnedDown } = await import('./classify.ts');
    loading ??= load(settings).catch((error) => {
      loading = undefined;
      throw classify(error, settings);
    });
    const model = await loading;
    const { input, output } = call.most;
    const maxCostUsd = costAt(settings, call.most);
    const bound = { model: settings.name, maxInputTokens: input, maxOutputTokens: output, maxCostUsd };
    signal.throwIfAborted();
    await runHook(() => options.beforeCall?.(bound));
    let actual = { input, output, costUsd: maxCostUsd };
    try {
      const result = await withDeadline((deadline) => call.send(model, deadline), settings, signal);
      const usage = call.usageOf(result);
      actual = { input: usage.input, output: usage.output, costUsd: costAt(settings, usage) };
      return result;
    } catch (thrown) {
      if (wasTurnedDown(thrown)) actual = NOTHING;
      signal.throwIfAborted();
      const error = classify(thrown, settings);
      if (error.retryAfterMs && RETRYABLE.includes(error.failure)) limiter.pause(error.retryAfterMs);
      throw error;
    } finally {
      await runHook(() => options.afterCall?.(actual, bound));
    }
  }

  return async (call, options) => {
    const { signal = new AbortController().signal } = options;
    // Each waiting call listens to it, which is no leak.
    setMaxListeners(0, signal);
    for (let retries = 0; ; retries++) {
      try {
        return await limiter.run(() => attempt(call, options, signal), signal);
      } catch (error) {
        if (!(error instanceof ModelError) || !RETRYABLE.includes(error.failure)) throw error;
        if (retries >= settings.maxRetries || (error.retryAfterMs ?? 0) > MAX_WAIT_MS) throw error;
        if (error.retryAfterMs !== undefined) continue;
        const backoff = Math.min(1000 * 2 ** retries, MAX_WAIT_MS) * (0.5 + Math.random() / 2);
        if (error.failure === 'rate_limit') limiter.pause(backoff);
        else await sleep(backoff, signal);
      }
    }
  };
}

async function runHook(hook: () => void | Promise<void>): Promise<void> {
  try {
    await hook();
  } catch (cause) {
    throw new ModelError('stopped', messageOf(cause), { cause });
  }
}

/** Races the task too, since not all that it awaits heeds a signal: fetching Google's token does not. */
async function withDeadline<Result>(
  task: (signal: AbortSignal) => PromiseLike<Result>,
  { name, timeoutMs }: ModelSettings,
  signal: AbortSignal,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new ModelError('timeout', `${name} gave no answer in ${timeoutMs} ms.`));
  const timer = setTimeout(abort, timeoutMs);
  signal.addEventListener('abort', abort);
  try {
    signal.throwIfAborted();
    return await new Promise((resolve, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
      task(controller.signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}
