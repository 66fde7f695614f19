import type { Generated, Kysely } from 'kysely';
import type { DatasetTables } from './experiments/datasets.ts';
import type { RunTables } from './experiments/runs.ts';
import type { KeyTables } from './keys.ts';
import type { FeedbackRow } from './online/feedback.ts';
import type { JobRow } from './online/jobs.ts';
import type { RuleRow } from './online/rules.ts';
import type { ScoreRow } from './online/scores.ts';
import type { TraceDetails } from './traces/trace-writes.ts';

/** The database, or a transaction on it. */
export type Sql = Kysely<Tables>;

/** The tables that are queried through Kysely's builder. A `uuid` is read and written as 32 hex digits. */
export type Tables = DatasetTables &
  KeyTables &
  RunTables & {
    fragments: {
      arrived_at: Generated<Date>;
      trace_id: string;
      lane: number;
      format: number;
      has_top: boolean;
      body: Buffer;
    };
    notes: {
      id: Generated<string>;
      arrived_at: Generated<Date>;
      lane: number;
      task: string | null;
      trace_ids: string[];
    };
    waiting_traces: { lane: number; trace_id: string; since: Date; due_at: Date };
    lanes: {
      lane: number;
      token: number;
      leased_until: Date;
      unfinished: number;
      suspects: string[];
      traces: number;
      spans: number;
    };
    tombstones: { trace_id: string; lane: number; created_at: Generated<Date> };
    traces: TraceRow;
    rules: RuleRow;
    jobs: JobRow;
    scores: WithDefaults<ScoreRow>;
    feedback: WithDefaults<FeedbackRow>;
    trace_texts: {
      trace_id: string;
      lane: number;
      words: string;
      prompt: string | null;
      response: string | null;
      details: TraceDetails;
    };
  };

type WithDefaults<Row> = Omit<Row, 'created_at'> & { created_at: Generated<Date> };

/** The `score_` arrays run in parallel, so that filters and statistics need no join. */
export type TraceRow = {
  trace_id: string;
  started_at: Date;
  first_arrived_at: Date;
  last_arrived_at: Date;
  duration_ms: number;
  cost_usd: number | null;
  input_tokens: number | null;
  output_tokens: number | null;
  revision: number;
  fragment_count: number;
  span_count: number;
  lane: number;
  /** How many of the scores, from the first, were made with this row. The rest come from rules. */
  own_scores: number;
  llm: boolean;
  production: boolean;
  error: boolean;
  incomplete: boolean;
  service: string | null;
  version: string | null;
  environment: string | null;
  flow: string;
  model: string | null;
  session_id: string | null;
  user_id: string | null;
  label: string | null;
  tools: string[];
  failed_tools: string[];
  metadata: Record<string, string> | null;
  score_metrics: string[];
  score_versions: string[];
  score_outcomes: number[];
  score_values: number[];
  score_weights: number[];
};
