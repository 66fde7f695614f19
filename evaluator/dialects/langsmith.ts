import { isObject, type Json } from '../../model/json.ts';
import { readUsage } from '../messages/usage.ts';
import { type Dialect, kindTable } from './dialect.ts';

const KIND = 'langsmith.span.kind';
const KINDS = kindTable({ model: ['llm'], embedding: ['embedding'], retriever: ['retriever'], tool: ['tool'] });

/** LangSmith's OpenTelemetry export. Its GenAI operation names mislead: a retriever is `embeddings`, a template `chat`. */
export const langSmith: Dialect = {
  matches: (span) => span.has(KIND),
  captureHint: 'Unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS.',
  kind: (span) => KINDS.get(span.text(KIND)?.toLowerCase()) ?? 'step',
  input: (span) => span.value('gen_ai.prompt'),
  output: (span) => unwrapped(span.value('gen_ai.completion')),
  usage: (span) => readUsage(span.value('langsmith.metadata.usage_metadata')),
  tags: (span) => ({
    // A model's metadata is its request's parameters, and the environment's is on every span.
    metadata:
      span.get(KIND) === 'llm' && span.span.parentSpanId !== null
        ? undefined
        : span.under('langsmith.metadata.').filter(([key]) => !OWN_KEY.test(key)),
  }),
};

const OWN_KEY = /^(?:LANG(?:SMITH|CHAIN)_|OTEL_|revision_id$|usage_metadata$)/;

/** A result that is not an object is wrapped in one. */
function unwrapped(output: Json | undefined): Json | undefined {
  if (!isObject(output) || Object.keys(output).length !== 1) return output;
  return 'output' in output ? output.output : 'outputs' in output ? output.outputs : output;
}
