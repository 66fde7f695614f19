import type { Dialect } from './dialect.ts';

const ANSWER_KEYS = ['response_data', 'events', 'gen_ai.output.messages', 'gen_ai.usage.input_tokens'];

/** Logfire's instrumentation of model clients. It shares its attributes with Pydantic AI, whose dialect reads them. */
export const logfire: Dialect = {
  matches: (span) => span.has('request_data') && span.span.scope.name.startsWith('logfire.'),
  // A stream is a span that ends before the first chunk, and then a second one that holds the whole call.
  kind: (span) => (span.span.status === 'error' || ANSWER_KEYS.some((key) => span.has(key)) ? undefined : 'other'),
  // The span's name is a template that was never filled in.
  name: (span) => span.text('gen_ai.request.model'),
};
