import { sql } from 'kysely';
import type { TraceSummary } from '../../model/api/traces.ts';
import { hasCitus } from '../connection/citus.ts';
import { ALL_LANES } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';

/**
 * The LLM traces of a session, or with `startMs` and `traceId` those before that one. The other fields must match too:
 * ids such as `default` or `1` are shared by strangers, and runs reuse the ids of the sessions that they replay.
 */
export type Conversation = Pick<TraceSummary, 'sessionId' | 'service' | 'userId' | 'production'> &
  Partial<Pick<TraceSummary, 'startMs' | 'traceId'>>;

type Turn = { place: number; traceId: string; startMs: number };

/** The ids of the latest `limit` traces of each conversation, oldest first. */
export async function findTurns(db: Sql, conversations: Conversation[], limit: number): Promise<string[][]> {
  const asked = conversations.flatMap(({ sessionId, service, userId, production, startMs, traceId }, place) => {
    const before = startMs === undefined ? 'infinity' : new Date(startMs);
    return sessionId === null ? [] : { place, sessionId, service, userId, production, before, traceId };
  });
  const turns = conversations.map((): Turn[] => []);
  if (asked.length === 0) return turns.map(() => []);
  // Citus runs a lateral query with a limit only within one shard.
  const shards = (await hasCitus(db)) ? ALL_LANES.map((lane) => sql`lane = ${sql.lit(lane)}`) : [sql`true`];
  for (const inShard of shards) {
    // With `=`, one huge session could have the planner walk through all traces by time for each small one.
    const { rows } = await sql<Turn>`
      select place, turn.* from json_to_recordset(${JSON.stringify(asked)}) as asked(
        place int, "sessionId" text, service text, "userId" text, production bool, before timestamptz, "traceId" uuid
      ), lateral (
        select trace_id as "traceId", extract(epoch from started_at) * 1000 as "startMs" from traces
        where ${inShard} and session_id between "sessionId" and "sessionId" and llm and production = asked.production
          and (asked.service is null or service = asked.service) and ("userId" is null or user_id = "userId")
          and started_at <= before and (started_at < before or trace_id < asked."traceId")
        order by session_id desc, started_at desc, trace_id desc limit ${limit}
      ) turn`.execute(db);
    for (const turn of rows) turns[turn.place]?.push(turn);
  }
  return turns.map((found) =>
    found
      .sort(oldestFirst)
      .slice(-limit)
      .map(({ traceId }) => traceId),
  );
}

export function oldestFirst(a: Omit<Turn, 'place'>, b: Omit<Turn, 'place'>): number {
  return a.startMs - b.startMs || (a.traceId < b.traceId ? -1 : 1);
}
