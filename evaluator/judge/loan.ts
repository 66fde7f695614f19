import type { InputCut, JudgeExchange } from '../../model/judge.ts';
import type { Remember } from './cache.ts';
import type { CallHooks } from './caller.ts';

/** What the judge and the embedder need in order to work for one metric on one case, and where they note what they did. */
export type Loan = {
  /** The metric's name and version, which answers are cached under. */
  borrower: { metric: string; version: string };
  remember: Remember;
  options: CallHooks & { signal: AbortSignal };
  exchanges: JudgeExchange[];
  cuts: InputCut[];
};

/** Keeps an instrumented process from tracing the call, since that trace would come back to be judged. */
export async function untraced<Result>(call: () => Promise<Result>): Promise<Result> {
  const [{ context }, { suppressTracing }] = await Promise.all([
    import('@opentelemetry/api'),
    import('@opentelemetry/core'),
  ]);
  return context.with(suppressTracing(context.active()), call);
}
