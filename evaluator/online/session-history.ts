import type { Content } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Sql } from '../../store/schema.ts';
import { findTurns, oldestFirst } from '../../store/traces/conversations.ts';
import { getTraces, type StoredTrace } from '../../store/traces/trace-reads.ts';
import { bytesOf, type LoadedTrace, loadTraces } from './load-traces.ts';
import { CHUNK_BYTES, FIRST_PAGE_SIZE, nextPageSize } from './trace-chunks.ts';

const MAX_HISTORY_TURNS = 20;

export type Turn = { stored: StoredTrace; evalCase: EvalCase };

/** The cases of some traces, oldest first. */
export async function loadTurns(db: Sql, traces: StoredTrace[]): Promise<Turn[]> {
  const turns: Turn[] = [];
  for await (const { stored, reconstruction } of loadTraces(db, traces)) {
    turns.push({ stored, evalCase: reconstruction.evalCase });
  }
  return turns.sort((a, b) => oldestFirst(a.stored.summary, b.stored.summary));
}

/** What the user and the app said in a turn. */
export function saidIn({ prompt, response }: EvalCase): Content[] {
  return [prompt, response].filter((content) => content !== null);
}

/** `withHistory` is its case, with its session's earlier turns if they were wanted. */
export type TraceWithHistory = LoadedTrace & { withHistory: EvalCase };

/** Like `loadTraces`, and finds many histories at once. Traces that want none may overtake the others. */
export async function* loadWithHistory(
  db: Sql,
  traces: StoredTrace[],
  wantsHistory: (traceId: string) => boolean,
): AsyncGenerator<TraceWithHistory> {
  const histories = new SessionHistories(db);
  const held: LoadedTrace[] = [];
  let [size, bytes] = [FIRST_PAGE_SIZE, 0];
  const completeHeld = async (): Promise<TraceWithHistory[]> => {
    const cases = await histories.addTo(held);
    [size, bytes] = [nextPageSize(held.length, bytes + histories.addedBytes), 0];
    return held.splice(0).map((loaded, at) => ({ withHistory: cases[at] as EvalCase, ...loaded }));
  };
  for await (const loaded of loadTraces(db, traces)) {
    if (wantsHistory(loaded.trace.traceId)) {
      bytes += bytesOf(loaded);
      if (held.push(loaded) >= size || bytes >= CHUNK_BYTES) yield* await completeHeld();
    } else yield { withHistory: loaded.reconstruction.evalCase, ...loaded };
  }
  yield* await completeHeld();
}

type Said = { contents: Content[]; bytes: number; startMs: number };

const REMEMBERED_BYTES = 32 * 2 ** 20;

/** Finds histories, quickest for cases that come newest first: a turn is remembered until they have passed it. */
export class SessionHistories {
  readonly #db: Sql;
  readonly #said = new Map<string, Said>();
  /** How much text the last call had to add to what was remembered. */
  addedBytes = 0;

  constructor(db: Sql) {
    this.#db = db;
  }

  /** Gives a case that recorded no history the latest turns of its session before it. Others come back as they are. */
  async addTo(traces: Omit<LoadedTrace, 'trace'>[]): Promise<EvalCase[]> {
    const cases = traces.map(({ stored: { summary }, reconstruction: { evalCase } }) => ({ summary, evalCase }));
    const conversations = cases.map(({ summary, evalCase }) =>
      evalCase.conversation_history.length > 0 ? { ...summary, sessionId: null } : summary,
    );
    const earlier = await findTurns(this.#db, conversations, MAX_HISTORY_TURNS / 2);
    const own = new Map(cases.map(({ summary, evalCase }) => [summary.traceId, saidIn(evalCase)]));
    const known = (traceId: string): Content[] | undefined => own.get(traceId) ?? this.#said.get(traceId)?.contents;
    await this.#remember([...new Set(earlier.flat())].filter((traceId) => !known(traceId)));
    const withHistory = cases.map(({ evalCase }, at) => {
      const history = earlier[at]?.flatMap((traceId) => known(traceId) ?? []);
      return history?.length ? { ...evalCase, conversation_history: history } : evalCase;
    });
    this.#forget(cases.at(-1)?.summary.startMs ?? Infinity);
    return withHistory;
  }

  async #remember(traceIds: string[]): Promise<void> {
    this.addedBytes = 0;
    for await (const { stored, trace, reconstruction } of loadTraces(this.#db, await getTraces(this.#db, traceIds))) {
      const contents = saidIn(reconstruction.evalCase);
      const bytes = JSON.stringify(contents).length;
      this.#said.set(trace.traceId, { contents, bytes, startMs: stored.summary.startMs });
      this.addedBytes += bytes;
    }
  }

  /** What came first stays. When many sessions take turns, the other way round would drop each just before its use. */
  #forget(reachedMs: number): void {
    let room = REMEMBERED_BYTES;
    for (const [traceId, { bytes, startMs }] of this.#said) {
      if (startMs > reachedMs || bytes > room) this.#said.delete(traceId);
      else room -= bytes;
    }
  }
}
