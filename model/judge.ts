import type { ZodType } from 'zod';

/** Opens the system prompt of every judge call, so that a gateway's trace of one is recognised and never judged. */
export const JUDGE_MARKER = '[tracegrade-judge-call]';

/** The most items that one call gives verdicts on. No list of up to this length loses an item to the input limit. */
export const MAX_VERDICTS = 50;

/** The texts to judge, by names that the instructions can refer to. Empty ones are left out. */
export type JudgeData = Record<string, string | string[] | undefined>;

export type JudgeRequest<Answer> = {
  /** What to decide and how. The judge obeys this, so the judged text belongs in `data`. */
  instructions: string;
  data: JudgeData;
  /** An object with no optional fields. Put a reason before its verdict, since models write in order. */
  schema: ZodType<Answer>;
};

/** The configured judge, as lent to one metric for one case. */
export type Judge = {
  /** Resolves with an answer that fits the schema. A rejection fails the score. */
  ask<Answer>(request: JudgeRequest<Answer>): Promise<Answer>;
};

/** The configured embedder, as lent to one metric for one case. */
export type Embedder = {
  /** Resolves with the text's vector. A rejection fails the score. */
  embed(text: string): Promise<number[]>;
};

/** The most calls that a metric makes for one case, retries aside. */
export type ModelNeeds = { judge?: number; embedder?: number };

/** Why a model gave no usable answer. */
export type ModelFailure =
  | 'unconfigured' // no model is set, or a package that it needs is missing
  | 'auth' // no key, a bad key or no credit
  | 'rate_limit'
  | 'timeout'
  | 'unavailable' // a server error, or no connection
  | 'context_overflow'
  | 'rejected' // any other request that the provider turned down, as for an unknown model
  | 'refusal'
  | 'malformed' // cut off, not JSON, or not in the schema
  | 'stopped'; // a call hook threw, as when a budget is spent

/** One question to the judge, exactly as sent, and the text that came back. */
export type JudgeExchange = { system: string; user: string; reply?: string; cached: boolean };

/** Text that was too long and lost its middle. The lengths are in characters. */
export type InputCut = { field: string; length: number; kept: number };

/** One thing that the judge ruled on: a claim, a sentence, a rubric or a document. */
export type Finding = {
  text: string;
  /** The judge's own label, such as `supported`, `contradicted` or `not_met`. */
  verdict: string;
  /** Whether it counts for the score or against it; null if it counts for neither. */
  passed: boolean | null;
  reason: string;
};

/** The `details` of every metric that rules on several things. `evidence` is what claims were checked against. */
export type Findings = {
  kind: 'claims' | 'rubrics' | 'documents';
  findings: Finding[];
  evidence?: 'context' | 'tool_results' | 'both';
};
