import type { Run, RunProgress } from '../../../model/api/runs.ts';
import { UserError } from '../../../model/errors.ts';
import { jsonBatches } from '../../../model/pages.ts';

export type Report = (progress: RunProgress) => Promise<Run['status']>;

type Reporter = {
  /** Aborts when the run is cancelled, or can no longer be stored. */
  signal: AbortSignal;
  /** Resolves once the row is stored, or that has failed. */
  add(entry: RunProgress['rows'][number]): Promise<void>;
  /** Stores what is left, and how the run ended. */
  end(ending: Pick<RunProgress, 'status' | 'error'>): Promise<void>;
};

const HEARTBEAT_MS = 1000;

/** Sends a run's rows one report at a time; those that come meanwhile share the next. `state` goes with each. */
export function startReporter(report: Report, state: () => Pick<RunProgress, 'summary' | 'warnings'>): Reporter {
  const stop = new AbortController();
  let waiting: RunProgress['rows'] = [];
  let last = Promise.resolve();
  let next: Promise<void> | undefined;

  async function send(): Promise<void> {
    const [rows, known] = [waiting, state()];
    [waiting, next] = [[], undefined];
    const statuses = rows.length > 0 ? [] : [await report({ rows, ...known })];
    for await (const batch of jsonBatches(rows))
      statuses.push(await report({ rows: batch.map(({ item }) => item), ...known }));
    if (statuses.includes('cancelled')) stop.abort(new UserError('The run was cancelled.'));
  }

  function flush(): Promise<void> {
    // The turn of the event loop lets rows that are scored at once gather.
    next ??= last
      .then(() => new Promise(setImmediate))
      .then(send)
      .catch((error) => stop.abort(error));
    last = next;
    return next;
  }

  const heartbeat = setInterval(flush, HEARTBEAT_MS);
  return {
    signal: stop.signal,
    add(entry) {
      waiting.push(entry);
      return flush();
    },
    async end(ending) {
      clearInterval(heartbeat);
      await last;
      await report({ rows: [], ...state(), ...ending });
    },
  };
}
