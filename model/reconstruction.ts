import type { EvalCase } from './eval-case.ts';

export type StepKind = 'flow' | 'agent' | 'model' | 'embedding' | 'retriever' | 'tool' | 'guardrail' | 'step' | 'other';

/** Cached tokens are part of `input`, and reasoning tokens are part of `output`. */
export type Usage = { input: number; output: number; cacheRead?: number; cacheWrite?: number; reasoning?: number };

export type SourcedField =
  | 'prompt'
  | 'response'
  | 'context'
  | 'conversation_history'
  | 'intermediate_events'
  | 'system_instruction'
  | 'reference'
  | 'tools';

/** Which spans gave each field, and by which rule. */
export type Sources = Partial<Record<SourcedField, { spanIds: string[]; rule: string }>>;

/** Something that a reader of the trace should know. The message says how to fix it. */
export type Notice = { code: string; message: string };

/** What lists, filters and statistics know of a trace. Null means that the trace does not say. */
export type TraceFacts = {
  /** Whether the trace holds LLM work. */
  llm: boolean;
  /** It holds LLM work and was not made by an evaluation run. Statistics, rules and alerts see only these. */
  production: boolean;
  /** The name of the outermost flow, agent or model call. */
  flow: string;
  service: string | null;
  version: string | null;
  environment: string | null;
  /** The model that answered. */
  model: string | null;
  /** Every model called, each once. */
  models: string[];
  /** Every tool called, each once. */
  tools: string[];
  usage: Usage | null;
  /** Null if the price or the usage of any call is unknown. */
  costUsd: number | null;
  startMs: number;
  durationMs: number;
  sessionId: string | null;
  userId: string | null;
  label: string | null;
  metadata: Record<string, string>;
  /** The run as a whole failed. */
  error: boolean;
  /** The top span has not arrived. */
  incomplete: boolean;
};

export type Reconstruction = {
  evalCase: EvalCase;
  facts: TraceFacts;
  sources: Sources;
  notices: Notice[];
  /** What each span was read as, by span id. */
  kinds: ReadonlyMap<string, StepKind>;
};
