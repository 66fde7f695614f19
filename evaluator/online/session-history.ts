import type { TraceSummary } from '../../model/api/traces.ts';
import type { Content } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Sql } from '../../store/schema.ts';
import { cursorAt, findTraces, type StoredTrace } from '../../store/traces/trace-reads.ts';
import { loadTraces } from './load-traces.ts';

const MAX_HISTORY_TURNS = 20;

export type Turn = { stored: StoredTrace; evalCase: EvalCase };

/** The cases of some traces, oldest first. */
export async function loadTurns(db: Sql, traces: StoredTrace[]): Promise<Turn[]> {
  const cases = new Map<StoredTrace, EvalCase>();
  for await (const { stored, reconstruction } of loadTraces(db, traces)) cases.set(stored, reconstruction.evalCase);
  return [...cases]
    .map(([stored, evalCase]) => ({ stored, evalCase }))
    .sort((a, b) => a.stored.summary.startMs - b.stored.summary.startMs || (a.evalCase.id < b.evalCase.id ? -1 : 1));
}

/** What the user and the app said in these turns. */
export function conversationOf(turns: Turn[]): Content[] {
  return turns.flatMap(({ evalCase }) => [evalCase.prompt ?? [], evalCase.response ?? []].flat());
}

/** Up to `limit` traces of this one's conversation, latest first. `cursor` bounds them as it does a list. */
export async function findConversation(
  db: Sql,
  { sessionId, service, userId, production }: Pick<TraceSummary, 'sessionId' | 'service' | 'userId' | 'production'>,
  limit: number,
  cursor?: string,
): Promise<StoredTrace[]> {
  if (sessionId === null) return [];
  // Ids such as `default` or `1` are shared by strangers, and runs reuse the ids of the sessions that they replay.
  const filter = { sessionId, production, llm: true, service: service ?? undefined, userId: userId ?? undefined };
  return (await findTraces(db, filter, limit, cursor)).traces;
}

/** Gives a case that recorded no history the latest turns of its session that came before it. */
export async function withSessionHistory(
  db: Sql,
  trace: TraceSummary,
  evalCase: EvalCase,
  load = loadTurns,
): Promise<EvalCase> {
  if (evalCase.conversation_history.length > 0) return evalCase;
  const earlier = await findConversation(db, trace, MAX_HISTORY_TURNS / 2, cursorAt(trace.startMs, trace.traceId));
  if (earlier.length === 0) return evalCase;
  return { ...evalCase, conversation_history: conversationOf(await load(db, earlier)) };
}
