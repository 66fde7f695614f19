import type { RunProgress } from '../../../model/api/runs.ts';
import { UserError } from '../../../model/errors.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { allPages, type Page, type PageQuery } from '../../../model/pages.ts';
import type { RowResult } from '../../../model/run.ts';
import { cleanText, messageOf } from '../../../model/text.ts';
import { type RunOptions, runRows } from '../run-rows.ts';
import type { RunningSummary } from '../summary.ts';
import { type Report, startReporter } from './reporter.ts';

/** Where a run is kept: the database itself, or a server's API. */
export type RunRecord = {
  report: Report;
  /** Once it gives false, rows are no longer reported. */
  takesRows?(): boolean;
  /** For a run that is resumed: the rows stored so far, scored or not. */
  earlier?(query: PageQuery): Promise<Page<RowResult>>;
};

type RecordedOptions = Omit<RunOptions, 'known' | 'onInferred' | 'onRow'> & { summary: RunningSummary };

const MAX_WARNINGS = 20;

/** The label of a run's traces. */
export function runLabel(id: string): string {
  return `run-${id}`;
}

/**
 * `runRows`, with each answer stored before it is scored and each row before it is yielded, so that resuming pays for
 * neither again. However the run ends, that is recorded; an abort of `signal` counts as an interruption.
 */
export async function* recordedRun(
  cases: AsyncIterable<EvalCase> | Iterable<EvalCase>,
  { report, earlier, takesRows }: RunRecord,
  { summary, inference, signal, ...options }: RecordedOptions,
): AsyncGenerator<RowResult> {
  const warnings: string[] = [];
  const reporter = startReporter(report, () => ({ summary: summary.result(), warnings }));
  const kept = new Map<number, RowResult>();
  function onWarning(message: string): void {
    if (warnings.length < MAX_WARNINGS) warnings.push(cleanText(message));
    inference?.onWarning?.(message);
  }
  let ending: Pick<RunProgress, 'status' | 'error'> = { status: 'interrupted' };
  try {
    yield* runRows(earlier ? withEarlierRows(cases, allPages(earlier), kept) : cases, {
      ...options,
      inference: inference && { ...inference, onWarning },
      signal: signal ? AbortSignal.any([signal, reporter.signal]) : reporter.signal,
      known: earlier && ((_, index) => kept.get(index)),
      onInferred: (row) => reporter.add({ row, scored: false }),
      onRow(row) {
        summary.add(row);
        const stored = kept.get(row.index)?.scores;
        kept.delete(row.index);
        const isStored =
          stored?.length && stored.length === row.scores.length && row.scores.every((s) => stored.includes(s));
        return isStored || takesRows?.() === false ? undefined : reporter.add({ row, scored: true });
      },
    });
    reporter.signal.throwIfAborted();
    if (summary.result().rows === 0) throw new UserError('The dataset has no rows.');
    ending = { status: 'finished' };
  } catch (error) {
    // A run that was cancelled has its status, and one that could not be stored is left for its lease to lapse.
    if (reporter.signal.aborted) ending = {};
    else if (!signal?.aborted) ending = { status: 'failed', error: cleanText(messageOf(error)) };
    throw error;
  } finally {
    const ended = reporter.end(ending);
    // The reason why the run stopped matters more than a failure to record it.
    await (ending.status === 'finished' ? ended : ended.catch(() => {}));
  }
}

/** Puts each case's stored row in `kept` just before it yields the case. Both come in order, so little is held. */
async function* withEarlierRows(
  cases: AsyncIterable<EvalCase> | Iterable<EvalCase>,
  rows: AsyncIterator<RowResult, void>,
  kept: Map<number, RowResult>,
): AsyncIterable<EvalCase> {
  let { value: row } = await rows.next();
  let index = 0;
  for await (const evalCase of cases) {
    while (row && row.index < index) row = (await rows.next()).value;
    // A call may have failed only because the app was being stopped with the run, so it is made again.
    if (row?.index === index && row.evalCase.error === undefined) kept.set(index, row);
    index++;
    yield evalCase;
  }
}
