import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { JsonObject } from '../../model/json.ts';
import type { RowResult } from '../../model/run.ts';
import { cleanText, cutText, messageOf } from '../../model/text.ts';
import { Limiter } from '../judge/limiter.ts';
import type { Target, TargetCall, TargetReply } from '../targets/target.ts';
import type { Traces } from '../targets/traces.ts';
import { answeredCase, unanswered } from './answered-case.ts';
import { traceWaiter } from './trace-waiter.ts';

export type InferenceOptions = Pick<TargetCall, 'onChunk'> & {
  target: Target;
  /** The same that the target was opened with. */
  traces: Traces;
  /** Goes on every trace of the run. */
  label: string;
  /** The run context, such as `{ auth }`. */
  context?: JsonObject;
  /** Calls at once. Default: the target's own, or 4. */
  concurrency?: number;
  /** For one call. Default: the target's own, or 5 minutes. */
  timeoutMs?: number;
  /** Told once if the target's traces do not arrive, and once if an extractor rule fails. */
  onWarning?(message: string): void;
};

export type InferredRow = Pick<RowResult, 'evalCase' | 'inference'>;

const MAX_ERROR_LENGTH = 10_000;

/** Gives a function that has the target answer a case. It rejects only if `signal` aborts or no row can work. */
export function inferrer(options: InferenceOptions, signal: AbortSignal): (asked: EvalCase) => Promise<InferredRow> {
  const { target, label, context, onChunk } = options;
  const { concurrency = target.concurrency ?? 4, timeoutMs = target.timeoutMs ?? 300_000 } = options;
  const limiter = new Limiter({ name: target.name, concurrency });
  const traceOf = traceWaiter(options, signal);

  async function call(evalCase: EvalCase): Promise<{ reply: TargetReply; durationMs: number }> {
    const row = new AbortController();
    const expire = (): void => row.abort(new Error(`${target.name} gave no answer in ${timeoutMs} ms.`));
    let [started, timer] = [performance.now(), setTimeout(expire, timeoutMs)];
    async function untimed<Result>(wait: Promise<Result>): Promise<Result> {
      clearTimeout(timer);
      const result = await wait;
      if (!row.signal.aborted) [started, timer] = [performance.now(), setTimeout(expire, timeoutMs)];
      return result;
    }
    const abort = (): void => row.abort(signal.reason);
    signal.addEventListener('abort', abort);
    let reply: TargetReply;
    try {
      signal.throwIfAborted();
      // Raced, since a user's function need not heed the signal.
      reply = await new Promise((resolve, reject) => {
        row.signal.addEventListener('abort', () => reject(row.signal.reason));
        target.run(evalCase, { label, context, onChunk, untimed, signal: row.signal }).then(resolve, reject);
      });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof UserError) throw error;
      reply = { error: messageOf(error) };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
    if ('error' in reply) reply.error = cleanText(cutText(reply.error || 'It gave no reason.', MAX_ERROR_LENGTH));
    return { reply, durationMs: performance.now() - started };
  }

  return async (evalCase) => {
    const asked = unanswered(evalCase, target.type);
    const { reply, durationMs } = await limiter.run(() => call(asked), signal);
    const traced = await traceOf(reply);
    const { usage = null, costUsd = null } = reply.spent ?? traced ?? {};
    return { evalCase: answeredCase(asked, reply, traced), inference: { durationMs, usage, costUsd } };
  };
}
