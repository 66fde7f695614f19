import { loadTurns } from '../../evaluator/online/session-history.ts';
import type { SESSION_ROUTES } from '../../model/api/sessions.ts';
import { UserError } from '../../model/errors.ts';
import { readSessionScores } from '../../store/online/scores.ts';
import { findSessions } from '../../store/traces/sessions.ts';
import { findTraces } from '../../store/traces/trace-reads.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function sessionHandlers({ db }: Services): Handlers<typeof SESSION_ROUTES> {
  return {
    listSessions: ({ filter, query }) => findSessions(db, filter, query.limit, query.cursor),
    getSession: async ({ params: { sessionId }, query }) => {
      const { traces, cursor } = await findTraces(db, { sessionId }, query.limit, query.cursor);
      if (traces.length === 0 && !query.cursor) throw new UserError(`there is no session ${sessionId}`, 404);
      const turns = await loadTurns(db, traces);
      return {
        turns: turns.map(({ stored, evalCase: { prompt, response } }) => ({ trace: stored.summary, prompt, response })),
        scores: await readSessionScores(db, sessionId),
        cursor,
      };
    },
  };
}
