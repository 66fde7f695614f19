import type { TraceSummary } from '../../model/api/traces.ts';
import type { Content } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Sql } from '../../store/schema.ts';
import { findTurns, oldestFirst } from '../../store/traces/conversations.ts';
import { getTracesById, type StoredTrace } from '../../store/traces/trace-reads.ts';
import { loadTraces } from './load-traces.ts';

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

type Said = { contents: Content[]; bytes: number };

const REMEMBERED_BYTES = 32 * 2 ** 20;

/** Finds the histories of cases that come newest first. A turn is in many, so it is remembered until its own case comes. */
export class SessionHistories {
  readonly #db: Sql;
  readonly #said = new Map<string, Said>();
  #bytes = 0;
  /** How much text the last call had to add to what was remembered. */
  addedBytes = 0;

  constructor(db: Sql) {
    this.#db = db;
  }

  /** Gives a case that recorded no history the latest turns of its session before it. Others come back as they are. */
  async addTo(cases: { summary: TraceSummary; evalCase: EvalCase }[]): Promise<EvalCase[]> {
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
    for (const traceId of own.keys()) this.#forget(traceId);
    for (const traceId of this.#said.keys()) {
      if (this.#bytes <= REMEMBERED_BYTES) break;
      this.#forget(traceId);
    }
    return withHistory;
  }

  async #remember(traceIds: string[]): Promise<void> {
    this.addedBytes = 0;
    for await (const { trace, reconstruction } of loadTraces(this.#db, await getTracesById(this.#db, traceIds))) {
      const contents = saidIn(reconstruction.evalCase);
      const bytes = JSON.stringify(contents).length;
      this.#said.set(trace.traceId, { contents, bytes });
      this.addedBytes += bytes;
    }
    this.#bytes += this.addedBytes;
  }

  #forget(traceId: string): void {
    this.#bytes -= this.#said.get(traceId)?.bytes ?? 0;
    this.#said.delete(traceId);
  }
}
