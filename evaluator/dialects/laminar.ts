import { type Dialect, kindTable } from './dialect.ts';

const KINDS = kindTable({ model: ['LLM'], tool: ['TOOL'], evaluator: ['EVALUATOR'] });

/** Laminar's `observe`. Its model calls follow OpenLLMetry or the GenAI conventions. */
export const laminar: Dialect = {
  matches: (span) => span.has('lmnr.span.type') || span.has('lmnr.span.input'),
  kind(span) {
    const saysMore = span.has('gen_ai.operation.name') || span.has('gen_ai.request.model');
    return KINDS.get(span.get('lmnr.span.type')) ?? (saysMore ? undefined : 'step');
  },
  input: (span) => span.json('lmnr.span.input'),
  output: (span) => span.json('lmnr.span.output'),
  tags: (span) => ({
    sessionId: span.get('lmnr.association.properties.session_id'),
    userId: span.get('lmnr.association.properties.user_id'),
  }),
};
