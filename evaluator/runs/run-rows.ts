import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EvalCase } from '../../model/eval-case.ts';
import type { RowResult } from '../../model/run.ts';
import { Limiter } from '../judge/limiter.ts';
import { type InferenceOptions, type InferredRow, inferrer } from './infer.ts';
import { rowScorer, type ScoringOptions } from './score-row.ts';

/** What an interrupted run had of a row. With `inference`, `evalCase` is the answered case and is not run again. */
export type KnownRow = Partial<Omit<RowResult, 'index'>>;

export type RunOptions = ScoringOptions & {
  /** Without it, the cases are scored as they are. */
  inference?: InferenceOptions;
  /** Rows being scored at once. The judge has its own limits besides. Default: 16. */
  concurrency?: number;
  signal?: AbortSignal;
  /** Its scores are kept, unless they failed or their metric's version has changed. */
  known?(evalCase: EvalCase, index: number): KnownRow | undefined | Promise<KnownRow | undefined>;
  /** Called, and awaited, when the target has answered a row and before it is scored. */
  onInferred?(row: RowResult): void | Promise<void>;
  /** Called, and awaited, as each row finishes, which may be out of order. */
  onRow?(row: RowResult): void | Promise<void>;
};

/** The most rows held at once. Those behind a slow row go on until this many are waiting for it. */
const WINDOW = 512;

/**
 * Streams cases through a target, if there is one, and then the metrics, and yields their results in input order.
 * A row's failure is its result. The run throws the reason if it is aborted, what a hook or `cases` throws, and a
 * `UserError` when no row can work. Once it has ended, however it did, no hook is running.
 *
 *     for await (const row of runRows(readDataset('answers.csv'), { metrics })) summary.add(row);
 */
export async function* runRows(
  cases: AsyncIterable<EvalCase> | Iterable<EvalCase>,
  options: RunOptions,
): AsyncGenerator<RowResult> {
  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  const runRow = rowRunner(options, signal);
  const window: { result: Promise<RowResult | undefined>; done: boolean }[] = [];

  function hold(running: RowResult | Promise<RowResult>): void {
    const result = Promise.resolve(running).catch((error) => void stop.abort(error));
    const held = { result, done: false };
    void result.then(() => {
      held.done = true;
    });
    window.push(held);
  }

  async function takeFirst(): Promise<RowResult> {
    const row = await window.shift()?.result;
    if (!row) throw signal.reason;
    return row;
  }

  try {
    let index = 0;
    for await (const evalCase of cases) {
      signal.throwIfAborted();
      const running = runRow(evalCase, index++);
      if (window.length > 0 || running instanceof Promise) hold(running);
      else yield running;
      while (window[0]?.done || window.length >= WINDOW) yield await takeFirst();
      // Rows in memory and computed metrics never wait for anything, so timers and signals would get no turn.
      if (index % WINDOW === 0) await nextTurn();
    }
    while (window.length > 0) yield await takeFirst();
  } finally {
    stop.abort();
    await Promise.all(window.map(({ result }) => result));
  }
}

type RowRunner = (evalCase: EvalCase, index: number) => RowResult | Promise<RowResult>;

function rowRunner(options: RunOptions, signal: AbortSignal): RowRunner {
  const { inference, known, onInferred, onRow, concurrency = 16 } = options;
  const score = rowScorer(options, signal);
  const infer = inference && inferrer(inference, signal);
  const limiter = new Limiter({ name: 'scoring', concurrency });
  // Whether a metric waits shows only once it has run. Until one has, rows need no queue and no promise.
  let waits = infer !== undefined || known !== undefined;

  async function runInTurn(evalCase: EvalCase, index: number): Promise<RowResult> {
    const kept = await known?.(evalCase, index);
    let answered: InferredRow = { evalCase };
    if (kept?.inference && kept.evalCase) answered = { evalCase: kept.evalCase, inference: kept.inference };
    else if (infer) {
      answered = await infer(evalCase);
      await onInferred?.({ index, ...answered, scores: [] });
    }
    // Earlier scores are of the earlier answer.
    const earlier = infer && !kept?.inference ? undefined : kept?.scores;
    const scores = await limiter.run(async () => score(answered.evalCase, earlier), signal);
    return reported({ index, ...answered, scores });
  }

  function reported(row: RowResult): RowResult | Promise<RowResult> {
    const reporting = onRow?.(row);
    return reporting instanceof Promise ? reporting.then(() => row) : row;
  }

  return (evalCase, index) => {
    if (waits) return runInTurn(evalCase, index);
    const scoring = score(evalCase);
    if (Array.isArray(scoring)) return reported({ index, evalCase, scores: scoring });
    waits = true;
    const inSlot = limiter.run(() => scoring, signal);
    return inSlot.then((scores) => reported({ index, evalCase, scores }));
  };
}
