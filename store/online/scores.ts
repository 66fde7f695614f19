import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import { groupBy } from '../../model/group-by.ts';
import { scopedName } from '../../model/rule.ts';
import type { Score } from '../../model/score.ts';
import { cleanText } from '../../model/text.ts';
import { runCopies } from '../connection/copy.ts';
import { type ColumnTypes, copyOf } from '../connection/copy-format.ts';
import { ofTraces } from '../queue/lanes.ts';
import type { Sql } from '../schema.ts';
import { appendDeltas, SCORES } from '../statistics/rollups.ts';
import { entryOf, fromColumns, SCORE_COLUMNS, type ScoreEntry, toColumns } from '../traces/score-columns.ts';

// The scores that rules give, with their history. A session's score is kept with the last trace that it covered.

/** What is scored, and by which metric. `scope` is a `scopeKey`, and `span_id` is empty except for a step. */
export type ScoreKey = { trace_id: string; lane: number; scope: string; span_id: string; metric: string };

export type ScoreRow = ScoreKey & {
  rule: string;
  probability: number;
  calls: number;
  session_key: string | null;
  input_hash: string;
  score: Score;
  created_at: Date;
  superseded_at: Date | null;
};

export type NewScore = Omit<ScoreRow, 'created_at' | 'superseded_at'>;

/** Enough of a current score to tell whether it must be made again. */
export type KnownScore = ScoreKey &
  Pick<ScoreRow, 'input_hash' | 'session_key' | 'probability'> &
  Pick<Score, 'status' | 'version'>;

/** Stands in for a trace id where the target is a session. */
export function sessionKeyOf(sessionId: string): string {
  return createHash('sha256').update(`session ${sessionId}`).digest('hex').slice(0, 32);
}

/** The current scores of some traces of a lane, and of some sessions. */
export async function readKnownScores(
  db: Sql,
  lane: number,
  traceIds: string[],
  sessionKeys: string[],
): Promise<KnownScore[]> {
  const current = db
    .selectFrom('scores')
    .select(['trace_id', 'lane', 'scope', 'span_id', 'metric', 'input_hash', 'session_key', 'probability'])
    .select(sql<Score['status']>`score ->> 'status'`.as('status'))
    .select(sql<string>`score ->> 'version'`.as('version'))
    .where('superseded_at', 'is', null);
  const ofSessions = sessionKeys.length > 0 ? await current.where('session_key', 'in', sessionKeys).execute() : [];
  return [...ofSessions, ...(await current.where(ofTraces(lane, traceIds)).where('session_key', 'is', null).execute())];
}

/** A trace's scores from rules, current and superseded, the latest first. */
export function readScores(db: Sql, lane: number, traceId: string): Promise<ScoreRow[]> {
  const rows = db
    .selectFrom('scores')
    .selectAll()
    .where(ofTraces(lane, [traceId]));
  const [current, past] = [rows.where('superseded_at', 'is', null), rows.where('superseded_at', 'is not', null)];
  return current.unionAll(past).orderBy('created_at', 'desc').execute();
}

export async function readSessionScores(db: Sql, sessionId: string): Promise<Score[]> {
  const rows = await db
    .selectFrom('scores')
    .selectAll()
    .where('session_key', '=', sessionKeyOf(sessionId))
    .where('superseded_at', 'is', null)
    .orderBy('metric')
    .execute();
  return rows.map(scopedScore);
}

/** The score under its scoped name, with how its trace was chosen. */
export function scopedScore({ score, metric, scope, span_id, rule, probability }: ScoreRow): Score {
  return { ...score, metric: scopedName(metric, scope), rule, probability, ...(span_id && { spanId: span_id }) };
}

/** What some finished jobs change in one lane. A placeholder says why a metric gave no score, or is null to go. */
export type ScoreChanges = {
  superseded: ScoreKey[];
  added: NewScore[];
  reweighted: (ScoreKey & { probability: number })[];
  placeholders: { trace_id: string; name: string; outcome: number | null }[];
};

/** Applies the changes, and brings the traces' rows and the statistics in line. The lane's row must be locked. */
export async function changeScores(trx: Sql, lane: number, changes: ScoreChanges): Promise<void> {
  const { superseded, added, reweighted, placeholders } = changes;
  const update = async (set: string, rows: object[]): Promise<void> => {
    if (rows.length === 0) return;
    await sql`
      update scores set ${sql.raw(set)} from json_populate_recordset(null::scores, ${JSON.stringify(rows)}) given
      where scores.lane = ${lane} and scores.superseded_at is null and
        (scores.trace_id, scores.scope, scores.span_id, scores.metric) =
        (given.trace_id, given.scope, given.span_id, given.metric)`.execute(trx);
  };
  // A trace that a late span moved to another session may still hold the first one's score.
  const replaced = added.filter(({ session_key }) => session_key).map(({ score: _score, ...key }) => key);
  await update('superseded_at = now()', [...superseded, ...replaced]);
  await update('probability = greatest(scores.probability, given.probability)', reweighted);
  if (added.length > 0) {
    const rows = added.map((row) => ({ ...row, score: JSON.stringify(row.score, storable) }));
    await runCopies(trx, [copyOf('scores', NEW_SCORE_COLUMNS, rows)]);
  }
  const traceIds = new Set([...superseded, ...added, ...reweighted, ...placeholders].map(({ trace_id }) => trace_id));
  if (traceIds.size > 0) await rewriteEntries(trx, lane, [...traceIds], placeholders);
}

const NEW_SCORE_COLUMNS: Required<ColumnTypes<NewScore>> = {
  trace_id: 'uuid',
  lane: 'int2',
  scope: 'text',
  span_id: 'text',
  metric: 'text',
  rule: 'text',
  probability: 'float8',
  calls: 'int2',
  session_key: 'uuid',
  input_hash: 'text',
  score: 'text',
};

// Postgres stores JSON with a NUL in it, and then fails to read any key of it.
function storable(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? cleanText(value) : value;
}

async function rewriteEntries(
  trx: Sql,
  lane: number,
  traceIds: string[],
  changed: ScoreChanges['placeholders'],
): Promise<void> {
  const these = ofTraces(lane, traceIds);
  const traces = await trx
    .selectFrom('traces')
    .select(['trace_id', 'own_scores', ...SCORE_COLUMNS])
    .where(these)
    .execute();
  const current = await trx
    .selectFrom('scores')
    .select(['trace_id', 'metric', 'scope', 'probability', 'score'])
    .where(these)
    .where('superseded_at', 'is', null)
    .orderBy('metric')
    .orderBy('span_id')
    .execute();
  const [scoresOf, changesOf] = [groupBy(current, (row) => row.trace_id), groupBy(changed, (row) => row.trace_id)];
  const rows = traces.map(({ trace_id, own_scores, ...columns }) => {
    const entries = fromColumns(columns);
    const scored = (scoresOf.get(trace_id) ?? []).map(({ score, metric, scope, probability }) =>
      entryOf({ ...score, metric: scopedName(metric, scope) }, 1 / probability),
    );
    const unscored = entries.slice(own_scores).flatMap((entry): ScoreEntry[] => {
      if (entry.outcome >= 0 || scored.some(({ metric }) => metric === entry.metric)) return [];
      const { outcome } = changesOf.get(trace_id)?.find(({ name }) => name === entry.metric) ?? entry;
      return outcome === null ? [] : [{ ...entry, outcome }];
    });
    return { trace_id, ...toColumns([...entries.slice(0, own_scores), ...scored, ...unscored]) };
  });
  await appendDeltas(trx, these, -1, [SCORES]);
  await sql`
    update traces set ${sql.raw(SCORE_COLUMNS.map((column) => `${column} = given.${column}`).join())}
    from json_populate_recordset(null::traces, ${JSON.stringify(rows)}) given
    where traces.lane = ${lane} and traces.trace_id = given.trace_id`.execute(trx);
  await appendDeltas(trx, these, 1, [SCORES]);
}
