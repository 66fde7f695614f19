import { sql } from 'kysely';
import type { SessionSummary } from '../../model/api/sessions.ts';
import type { Filter } from '../../model/filter.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from './filter-sql.ts';
import { OUTCOMES } from './score-columns.ts';
import { cursorAt, pastCursor } from './trace-reads.ts';

/** A page looks at no more traces than this, so that a few huge sessions cannot make it slow. It is then short. */
const MAX_SCANNED = 20_000;

type SessionPage = { sessions: SessionSummary[]; cursor: string | null };

/** Sessions in the order of their latest matching trace. */
export async function findSessions(db: Sql, filter: Filter, limit: number, cursor?: string): Promise<SessionPage> {
  const matching = db.selectFrom('traces').where('session_id', 'is not', null).where(matchesFilter(filter));
  const latest = new Map<string, { trace_id: string; started_at: Date }>();
  const seen = new Set<string>();
  let next: string | null | undefined = cursor;
  for (let scanned = 0, size = limit * 4; next !== null && latest.size < limit && scanned < MAX_SCANNED; size *= 2) {
    const rows: { trace_id: string; started_at: Date; id: string }[] = await matching
      .select(['trace_id', 'started_at', sql<string>`session_id`.as('id')])
      .where(pastCursor(next))
      .orderBy('started_at', 'desc')
      .orderBy('trace_id', 'desc')
      .limit(size)
      .execute();
    scanned += rows.length;
    if (cursor) {
      const ofThese = matching.where(sql<boolean>`session_id = any(${[...new Set(rows.map(({ id }) => id))]})`);
      const shown = ofThese.select(sql<string>`session_id`.as('id')).where(sql<boolean>`not ${pastCursor(cursor)}`);
      for (const { id } of await shown.distinct().execute()) seen.add(id);
    }
    const last = rows.find((row) => {
      if (!seen.has(row.id)) latest.set(row.id, row);
      seen.add(row.id);
      return latest.size === limit;
    });
    const end = last ?? rows[size - 1];
    next = end ? cursorAt(end.started_at.getTime(), end.trace_id) : null;
  }
  return { sessions: await summarise(db, latest), cursor: next ?? null };
}

async function summarise(db: Sql, latest: Map<string, { trace_id: string }>): Promise<SessionSummary[]> {
  const { rows } = await sql<Omit<SessionSummary, 'prompt'>>`
    select session_id as "sessionId", min(service) as service, min(user_id) as "userId", count(*) as traces,
      count(*) filter (where error) as errors,
      count(*) filter (where ${sql.lit(OUTCOMES.notPassed)} = any(score_outcomes)) as "notPassed",
      extract(epoch from min(started_at)) * 1000 as "startMs", extract(epoch from max(started_at)) * 1000 as "lastMs",
      sum(cost_usd) as "costUsd"
    from traces where session_id = any(${[...latest.keys()]}) group by session_id`.execute(db);
  const traceIds = Array.from(latest.values(), ({ trace_id }) => trace_id);
  const texts = await sql<{ trace_id: string; prompt: string | null }>`
    select trace_id, prompt from trace_texts where trace_id = any(${traceIds}::uuid[])`.execute(db);
  const prompts = new Map(texts.rows.map(({ trace_id, prompt }) => [trace_id, prompt]));
  const totals = new Map(rows.map((row) => [row.sessionId, row]));
  return [...latest].flatMap(([id, { trace_id }]) => {
    const session = totals.get(id);
    return session ? { ...session, prompt: prompts.get(trace_id) ?? null } : [];
  });
}
