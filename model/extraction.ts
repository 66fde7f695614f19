import type { Json } from './json.ts';

export const EXTRACTED_FIELDS = [
  'prompt',
  'response',
  'context',
  'conversation_history',
  'intermediate_events',
  'reference',
] as const;

export type ExtractedField = (typeof EXTRACTED_FIELDS)[number];

export type StepChoice = { step: string; side: 'input' | 'output' };

/**
 * What one rule made of a trace. `rule` is its key in the config. A step's value is in the trace already, so only the
 * choice of step is kept.
 */
export type RuleResult = { rule: string } & (StepChoice | { value: Json } | { error: string });

/** What is stored of the extractor rules for a trace: enough to rebuild its case without the config. */
export type Extraction = { fields: Partial<Record<ExtractedField, RuleResult>>; retrieverTools?: string[] };
