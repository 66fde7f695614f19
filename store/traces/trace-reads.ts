import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import type { TraceSummary } from '../../model/api/traces.ts';
import { UserError } from '../../model/errors.ts';
import type { Filter } from '../../model/filter.ts';
import { ofAnyTraces } from '../queue/lanes.ts';
import type { Sql, Tables, TraceRow } from '../schema.ts';
import { matchesFilter } from './filter-sql.ts';
import { fromColumns, type ScoreEntry, scoreOf } from './score-columns.ts';
import type { DerivedTrace } from './trace-writes.ts';

export type StoredTrace = Pick<DerivedTrace, 'extracted' | 'revision' | 'firstArrivedAt' | 'lastArrivedAt'> & {
  summary: TraceSummary;
  /** Why rules that matched have given no score. */
  placeholders: ScoreEntry[];
  /** How many of the summary's scores, from the first, do not come from rules. */
  ownScores: number;
};

/** `cursor` is null on the last page. */
export type TracePage = { traces: StoredTrace[]; cursor: string | null };

type TraceQuery = SelectQueryBuilder<Tables, 'traces', TraceRow>;

const SEARCHED_IN_TURN = 5000;

/** Newest first. Traces that settle meanwhile never shift or repeat the later pages. */
export async function findTraces(db: Sql, filter: Filter, limit: number, cursor?: string): Promise<TracePage> {
  const matching = (conditions: Filter): TraceQuery =>
    db.selectFrom('traces').selectAll().where(matchesFilter(conditions)).where(pastCursor(cursor));
  const pageOf = (query: TraceQuery, start?: RawBuilder<Date>): Promise<StoredTrace[]> =>
    withTexts(db, newestFirst(query, start).limit(limit + 1));

  // The planner cannot tell a rare word from a common one, and the wrong plan for either reads every trace. So the latest
  // traces are tried first. If they hold too few, the word is rare, and an order that no index has makes it start there.
  const latest = newestFirst(matching({ ...filter, search: undefined }))
    .offset(SEARCHED_IN_TURN)
    .limit(1);
  const edge = filter.search ? await latest.executeTakeFirst() : undefined;
  let found = await pageOf(matching(edge ? { ...filter, from: edge.started_at.getTime() } : filter));
  if (edge && found.length <= limit) found = await pageOf(matching(filter), sql`started_at + interval '0'`);
  const traces = found.slice(0, limit);
  const last = found.length > limit ? traces.at(-1)?.summary : undefined;
  return { traces, cursor: last ? cursorAt(last.startMs, last.traceId) : null };
}

function newestFirst(query: TraceQuery, start: RawBuilder<Date> = sql`started_at`): TraceQuery {
  return query.orderBy(start, 'desc').orderBy('trace_id', 'desc');
}

export function cursorAt(startMs: number, traceId: string): string {
  return `${startMs}-${traceId}`;
}

/** Holds for the traces that come after a cursor in a list, that is, started before it. */
export function pastCursor(cursor: string | undefined): RawBuilder<boolean> {
  if (!cursor) return sql`true`;
  const [, ms, traceId] = /^(\d{1,14})-([\da-f]{32})$/.exec(cursor) ?? [];
  if (!ms) throw new UserError('cursor: use the value that the previous page gave');
  return sql`(started_at, trace_id) < (${new Date(Number(ms))}, ${traceId}::uuid)`;
}

/** Those of some traces that have settled, in the order of the ids. */
export async function getTraces(db: Sql, traceIds: string[]): Promise<StoredTrace[]> {
  if (traceIds.length === 0) return [];
  const traces = await withTexts(db, db.selectFrom('traces').selectAll().where(ofAnyTraces(traceIds)));
  const found = new Map(traces.map((stored) => [stored.summary.traceId, stored]));
  return traceIds.flatMap((id) => found.get(id) ?? []);
}

// The join comes after the limit, so that only one page of texts is read.
async function withTexts(db: Sql, page: TraceQuery): Promise<StoredTrace[]> {
  const rows = await db
    .selectFrom(page.as('page'))
    .innerJoin('trace_texts as texts', (join) =>
      join.onRef('texts.trace_id', '=', 'page.trace_id').onRef('texts.lane', '=', 'page.lane'),
    )
    .selectAll('page')
    .select(['prompt', 'response', 'details'])
    .orderBy('started_at', 'desc')
    .orderBy('page.trace_id', 'desc')
    .execute();
  return rows.map(({ details, ...row }) => ({
    revision: row.revision,
    firstArrivedAt: row.first_arrived_at,
    lastArrivedAt: row.last_arrived_at,
    extracted: details.extracted,
    placeholders: fromColumns(row).filter(({ outcome }) => outcome < 0),
    ownScores: row.own_scores,
    summary: {
      traceId: row.trace_id,
      flow: row.flow,
      service: row.service,
      version: row.version,
      environment: row.environment,
      model: row.model,
      models: details.models,
      tools: row.tools,
      usage: details.usage,
      costUsd: row.cost_usd,
      startMs: row.started_at.getTime(),
      durationMs: row.duration_ms,
      sessionId: row.session_id,
      userId: row.user_id,
      label: row.label,
      metadata: row.metadata ?? {},
      llm: row.llm,
      production: row.production,
      error: row.error,
      incomplete: row.incomplete,
      prompt: row.prompt,
      response: row.response,
      spanCount: row.span_count,
      scores: fromColumns(row).flatMap((entry, i) => (entry.outcome < 0 ? [] : scoreOf(entry, details.remarks[i]))),
      failure: details.failure ?? null,
    },
  }));
}
