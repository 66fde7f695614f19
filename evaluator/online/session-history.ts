import type { TraceSummary } from '../../model/api/traces.ts';
import type { Content } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Sql } from '../../store/schema.ts';
import { findTurns, oldestFirst } from '../../store/traces/conversations.ts';
import type { LoadableTrace } from '../../store/traces/trace-reads.ts';
import { loadTraces, sizeOf } from './load-traces.ts';

const MAX_HISTORY_TURNS = 20;

export type Turn<Stored> = { stored: Stored; evalCase: EvalCase };

/** The cases of some traces, oldest first. */
export async function loadTurns<Stored extends LoadableTrace>(db: Sql, traces: Stored[]): Promise<Turn<Stored>[]> {
  const turns: Turn<Stored>[] = [];
  for await (const { stored, reconstruction } of loadTraces(db, traces)) {
    turns.push({ stored, evalCase: reconstruction.evalCase });
  }
  return turns.sort((a, b) => oldestFirst(a.stored, b.stored));
}

/** What the user and the app said in a turn. */
export function saidIn({ prompt, response }: EvalCase): Content[] {
  return [prompt, response].filter((content) => content !== null);
}

/**
 * Gives each case that recorded no history the latest turns of its session that came before it. The others come back
 * as they are. `bytes` is the size of the further traces that had to be read.
 */
export async function withSessionHistories(
  db: Sql,
  cases: { summary: TraceSummary; evalCase: EvalCase }[],
): Promise<{ cases: EvalCase[]; bytes: number }> {
  const conversations = cases.map(({ summary, evalCase }) =>
    evalCase.conversation_history.length > 0 ? { ...summary, sessionId: null } : summary,
  );
  const earlier = await findTurns(db, conversations, MAX_HISTORY_TURNS / 2);
  const said = new Map(cases.map(({ summary, evalCase }) => [summary.traceId, saidIn(evalCase)]));
  const unread = new Map(earlier.flat().map((turn) => [turn.summary.traceId, turn]));
  for (const traceId of said.keys()) unread.delete(traceId);
  let bytes = 0;
  for await (const loaded of loadTraces(db, [...unread.values()])) {
    said.set(loaded.trace.traceId, saidIn(loaded.reconstruction.evalCase));
    bytes += sizeOf(loaded);
  }
  const withHistory = cases.map(({ evalCase }, at) => {
    const history = earlier[at]?.flatMap(({ summary }) => said.get(summary.traceId) ?? []);
    return history?.length ? { ...evalCase, conversation_history: history } : evalCase;
  });
  return { cases: withHistory, bytes };
}
