import { sql } from 'kysely';
import type { Feedback } from '../../model/api/feedback.ts';
import type { Filter } from '../../model/filter.ts';
import { groupBy } from '../../model/group-by.ts';
import { runCopies } from '../connection/copy.ts';
import { laneOf, ofTraces } from '../queue/lanes.ts';
import { copyOfNotes } from '../queue/notes.ts';
import type { Sql } from '../schema.ts';
import { matchesFilter } from '../traces/filter-sql.ts';
import { OUTCOMES, UNNEST_SCORES, UNNESTED } from '../traces/score-columns.ts';

export type FeedbackRow = {
  trace_id: string;
  lane: number;
  name: string;
  source: Feedback['source'];
  author: string;
  value: number;
  passed: boolean | null;
  comment: string | null;
  created_at: Date;
};

type FeedbackKey = Pick<Feedback, 'traceId' | 'name' | 'source' | 'author'>;

/** The task of the notes that ask for a trace to be derived again with its feedback. */
const FEEDBACK_TASK = '0'.repeat(32);

export function saveFeedback(db: Sql, { value, comment, ...key }: Omit<Feedback, 'createdMs'>): Promise<void> {
  const given = { value: Number(value), passed: typeof value === 'boolean' ? value : null, comment: comment ?? null };
  return changeFeedback(db, key.traceId, (trx) =>
    trx
      .insertInto('feedback')
      .values({ ...columnsOf(key), ...given })
      .onConflict((conflict) =>
        conflict
          .columns(['trace_id', 'lane', 'name', 'source', 'author'])
          .doUpdateSet({ ...given, created_at: sql`excluded.created_at` }),
      )
      .execute(),
  );
}

export function deleteFeedback(db: Sql, key: FeedbackKey): Promise<void> {
  return changeFeedback(db, key.traceId, (trx) =>
    trx
      .deleteFrom('feedback')
      .where((row) => row.and(columnsOf(key)))
      .execute(),
  );
}

function changeFeedback(db: Sql, traceId: string, change: (trx: Sql) => Promise<unknown>): Promise<void> {
  return db.transaction().execute(async (trx) => {
    await change(trx);
    await runCopies(trx, [copyOfNotes([traceId], FEEDBACK_TASK)]);
  });
}

function columnsOf({
  traceId,
  name,
  source,
  author = '',
}: FeedbackKey): Omit<FeedbackRow, 'value' | 'passed' | 'comment' | 'created_at'> {
  return { trace_id: traceId, lane: laneOf(traceId), name, source, author };
}

/** Each trace's feedback, with reviewers' before users'. */
export async function readFeedback(db: Sql, lane: number, traceIds: string[]): Promise<Map<string, Feedback[]>> {
  const rows = await db
    .selectFrom('feedback')
    .selectAll()
    .where(ofTraces(lane, traceIds))
    .orderBy('name')
    .orderBy('source')
    .orderBy('created_at')
    .execute();
  const feedback = rows.map((row) => ({
    traceId: row.trace_id,
    name: row.name,
    value: row.passed ?? row.value,
    comment: row.comment ?? undefined,
    author: row.author || undefined,
    source: row.source,
    createdMs: row.created_at.getTime(),
  }));
  return groupBy(feedback, ({ traceId }) => traceId);
}

export async function readLabelNames(db: Sql): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`
    select name from feedback where source = 'reviewer' group by name order by count(*) desc, name limit 100`.execute(
    db,
  );
  return rows.map(({ name }) => name);
}

export type VerdictPair = {
  traceId: string;
  metric: string;
  version: string;
  label: string;
  judge: boolean;
  human: boolean;
};

/** Metrics' verdicts beside the majority of reviewers' labels, the latest first. A tie is left out. */
export async function readVerdictPairs(db: Sql, filter: Filter, labelName: string | undefined): Promise<VerdictPair[]> {
  const { rows } = await sql<VerdictPair>`
    select trace_id as "traceId", metric, ${sql.raw(UNNESTED.version)} as version, label_name as label,
      outcome = ${sql.lit(OUTCOMES.passed)} as judge, share > 0.5 as human
    from (
      select trace_id, lane, name as label_name, avg(value) as share from feedback
      where source = 'reviewer' and passed is not null and ${labelName === undefined ? sql`true` : sql`name = ${labelName}`}
      group by trace_id, lane, name
    ) labels join traces using (trace_id, lane),
      lateral (select ${sql.raw(UNNEST_SCORES.join())}) score
    where share <> 0.5 and outcome >= ${sql.lit(OUTCOMES.notPassed)} and ${matchesFilter(filter)} and
      ${labelName === undefined ? sql`metric = label_name` : sql`metric not like 'feedback:%'`}
    order by started_at desc`.execute(db);
  return rows;
}

const REVIEW_POOL = 2000;

/** Unlabelled traces among the latest that match. Ordering by a hash keeps a reviewer's sample fair. */
export async function findUnlabelled(db: Sql, filter: Filter, labelName: string, limit: number): Promise<string[]> {
  const { rows } = await sql<{ trace_id: string }>`
    select trace_id from (
      select trace_id from traces
      where llm and ${matchesFilter(filter)} and not exists (
        select from feedback
        where feedback.trace_id = traces.trace_id and feedback.lane = traces.lane and name = ${labelName} and source = 'reviewer')
      order by started_at desc limit ${REVIEW_POOL}
    ) pool order by sha256(uuid_send(trace_id)) limit ${limit}`.execute(db);
  return rows.map(({ trace_id }) => trace_id);
}
