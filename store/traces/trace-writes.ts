import { sql } from 'kysely';
import type { Extraction } from '../../model/extraction.ts';
import type { TraceFacts } from '../../model/reconstruction.ts';
import type { Score } from '../../model/score.ts';
import { cleanText, cutText } from '../../model/text.ts';
import { isDataError } from '../connection/connect.ts';
import { runCopies } from '../connection/copy.ts';
import { type ColumnTypes, type Copy, copyOf } from '../connection/copy-format.ts';
import { ofTraces } from '../queue/lanes.ts';
import type { Sql, TraceRow } from '../schema.ts';
import { appendDeltas } from '../statistics/rollups.ts';
import { entryOf, fromColumns, remarkOf, SCORE_COLUMNS, type ScoreEntry, toColumns } from './score-columns.ts';

/** What is stored of a trace beside its fragments. */
export type DerivedTrace = {
  traceId: string;
  facts: TraceFacts;
  /** Each is a `previewOf` the text. */
  prompt: string | null;
  response: string | null;
  /** The `searchWords` of both texts. */
  words: string;
  failedTools: string[];
  /** Those of the default metrics, those that arrived with the trace, and its feedback. */
  scores: Score[];
  /** 1 over the probability with which the app's sampler kept it. */
  weight: number;
  /** What the rules that matched have decided, for each of their metrics. */
  placeholders: ScoreEntry[];
  /** What the user's extractor rules returned, so that reading a trace never runs them. */
  extracted?: Extraction;
  failure?: string;
  revision: number;
  spanCount: number;
  fragmentCount: number;
  firstArrivedAt: Date;
  lastArrivedAt: Date;
};

/** The `details` column of `trace_texts`: what is only ever read for one trace or one page. */
export type TraceDetails = Pick<TraceFacts, 'usage' | 'models'> &
  Pick<DerivedTrace, 'extracted' | 'failure'> & { remarks: (string | null)[] };

export type StoredVersion = Pick<DerivedTrace, 'revision' | 'fragmentCount' | 'spanCount' | 'firstArrivedAt'>;

const PREVIEW_LENGTH = 240;

/** Names and ids are cut, since an index entry has a size limit. Filters cut theirs the same way. */
export function storedName(name: string): string {
  return cleanText(cutText(name, 500));
}

export async function readVersions(db: Sql, lane: number, traceIds: string[]): Promise<Map<string, StoredVersion>> {
  const rows = await db
    .selectFrom('traces')
    .select(['trace_id', 'revision', 'fragment_count as fragmentCount', 'span_count as spanCount'])
    .select('first_arrived_at as firstArrivedAt')
    .where(ofTraces(lane, traceIds))
    .execute();
  return new Map(rows.map((row) => [row.trace_id, row]));
}

/** Encodes a lane's traces for `writeTraces`, which is best done before its transaction begins. */
export function encodeTraces(lane: number, traces: DerivedTrace[]): EncodedTraces {
  const texts = traces.map((trace) => ({
    trace_id: trace.traceId,
    lane,
    words: trace.words,
    prompt: trace.prompt,
    response: trace.response,
    details: detailsOf(trace),
  }));
  return { lane, traces, texts: copyOf('trace_texts', TEXT_COLUMNS, texts, texts.length * 2048) };
}

export type EncodedTraces = { lane: number; traces: DerivedTrace[]; texts: Copy };

/** Stores traces in place of their earlier revisions, and keeps every total right. The lane's row must be locked. */
export async function writeTraces(trx: Sql, { lane, traces, texts }: EncodedTraces): Promise<void> {
  if (traces.length === 0) return;
  const idsOf = (some: DerivedTrace[]): string[] => some.map(({ traceId }) => traceId);
  const earlier = await removeTraces(trx, lane, idsOf(traces.filter(({ revision }) => revision > 1)));
  const rows = traces.map((trace) => rowOf(lane, trace, earlier.get(trace.traceId) ?? []));
  await runCopies(trx, [copyOf('traces', TRACE_COLUMNS, rows), texts]);
  await appendDeltas(trx, ofTraces(lane, idsOf(traces)), 1);
  await addToTotals(trx, lane, rows, 1);
}

/** Like `writeTraces`, but if a value is refused it writes nothing, gives the error, and leaves the transaction usable. */
export async function tryWriteTraces(trx: Sql, lane: number, traces: DerivedTrace[]): Promise<Error | undefined> {
  await sql`savepoint attempt`.execute(trx);
  try {
    await writeTraces(trx, encodeTraces(lane, traces));
    await sql`release attempt`.execute(trx);
    return undefined;
  } catch (error) {
    if (!isDataError(error)) throw error;
    await sql`rollback to attempt`.execute(trx);
    return error;
  }
}

/** Takes traces' summaries out of the tables and the totals. Gives the entries that rules had made on each. */
export async function removeTraces(trx: Sql, lane: number, traceIds: string[]): Promise<Map<string, ScoreEntry[]>> {
  if (traceIds.length === 0) return new Map();
  await appendDeltas(trx, ofTraces(lane, traceIds), -1);
  return deleteSummaries(trx, lane, traceIds);
}

/** Like `removeTraces`, but the statistics keep them. */
export async function deleteSummaries(trx: Sql, lane: number, traceIds: string[]): Promise<Map<string, ScoreEntry[]>> {
  const these = ofTraces(lane, traceIds);
  await trx.deleteFrom('trace_texts').where(these).execute();
  const rows = await trx
    .deleteFrom('traces')
    .where(these)
    .returning(['trace_id', 'span_count', 'own_scores', ...SCORE_COLUMNS])
    .execute();
  await addToTotals(trx, lane, rows, -1);
  return new Map(rows.map((row) => [row.trace_id, fromColumns(row).slice(row.own_scores)]));
}

async function addToTotals(trx: Sql, lane: number, rows: { span_count: number }[], sign: 1 | -1): Promise<void> {
  const [traces, spans] = [sign * rows.length, sign * rows.reduce((sum, row) => sum + row.span_count, 0)];
  await sql`update lanes set traces = traces + ${traces}, spans = spans + ${spans} where lane = ${lane}`.execute(trx);
}

export function previewOf(text: string | null): string | null {
  return text === null ? null : cleanText(cutText(text, PREVIEW_LENGTH));
}

function detailsOf({ facts: { usage, models }, scores, extracted, failure }: DerivedTrace): TraceDetails {
  return { usage, models, remarks: scores.map(remarkOf), extracted, failure };
}

/** Rules' scores stay until jobs replace them. Of two decisions on a metric, the better chance counts. */
function ruleEntries(earlier: ScoreEntry[], placeholders: ScoreEntry[]): ScoreEntry[] {
  if (earlier.length === 0) return placeholders;
  const news = placeholders.filter(({ metric, outcome }) =>
    earlier.every((entry) => entry.metric !== metric || entry.outcome < outcome),
  );
  return [...earlier.filter((entry) => !news.some(({ metric }) => metric === entry.metric)), ...news];
}

function rowOf(lane: number, trace: DerivedTrace, earlier: ScoreEntry[]): TraceRow {
  const { facts } = trace;
  const name = (value: string | null): string | null => (value === null ? null : storedName(value));
  const metadata = Object.entries(facts.metadata).map((pair) => pair.map(storedName));
  return {
    trace_id: trace.traceId,
    started_at: new Date(facts.startMs),
    first_arrived_at: trace.firstArrivedAt,
    last_arrived_at: trace.lastArrivedAt,
    duration_ms: facts.durationMs,
    cost_usd: facts.costUsd,
    input_tokens: facts.usage?.input ?? null,
    output_tokens: facts.usage?.output ?? null,
    revision: trace.revision,
    fragment_count: trace.fragmentCount,
    span_count: trace.spanCount,
    lane,
    own_scores: trace.scores.length,
    llm: facts.llm,
    production: facts.production,
    error: facts.error,
    incomplete: facts.incomplete,
    service: name(facts.service),
    version: name(facts.version),
    environment: name(facts.environment),
    flow: storedName(facts.flow),
    model: name(facts.model),
    session_id: name(facts.sessionId),
    user_id: name(facts.userId),
    label: name(facts.label),
    tools: facts.tools.map(storedName),
    failed_tools: trace.failedTools.map(storedName),
    metadata: metadata.length > 0 ? Object.fromEntries(metadata) : null,
    ...toColumns([
      ...trace.scores.map((score) => entryOf(score, trace.weight)),
      ...ruleEntries(earlier, trace.placeholders),
    ]),
  };
}

const TRACE_COLUMNS: Required<ColumnTypes<TraceRow>> = {
  trace_id: 'uuid',
  started_at: 'timestamptz',
  first_arrived_at: 'timestamptz',
  last_arrived_at: 'timestamptz',
  duration_ms: 'float8',
  cost_usd: 'float8',
  input_tokens: 'float8',
  output_tokens: 'float8',
  revision: 'int4',
  fragment_count: 'int4',
  span_count: 'int4',
  lane: 'int2',
  own_scores: 'int2',
  llm: 'bool',
  production: 'bool',
  error: 'bool',
  incomplete: 'bool',
  service: 'text',
  version: 'text',
  environment: 'text',
  flow: 'text',
  model: 'text',
  session_id: 'text',
  user_id: 'text',
  label: 'text',
  tools: 'text[]',
  failed_tools: 'text[]',
  metadata: 'jsonb',
  score_metrics: 'text[]',
  score_versions: 'text[]',
  score_outcomes: 'int2[]',
  score_values: 'float8[]',
  score_weights: 'float8[]',
};

const TEXT_COLUMNS = {
  trace_id: 'uuid',
  lane: 'int2',
  words: 'tsvector',
  prompt: 'text',
  response: 'text',
  details: 'json',
} as const;
